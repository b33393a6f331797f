"""Every option once: type, default, help and check. Signatures, flags, TOML keys and the reference come from here."""
