"""`report`: everything that the write-up of an analysis states."""
