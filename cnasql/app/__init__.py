"""The workbench in the browser. It holds no analysis logic, and its whole state is an analysis file.

A `Draft` is that file in memory, and `edits` turn one draft into the next. A screen is a function of the draft: it
puts `questions` to the data, and `jobs` answer them in the background and remember the answers by all that they depend
on, so a result cannot outlive its settings. The browser only sends actions, and shows the HTML that comes back.
"""
