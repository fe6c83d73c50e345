"""The report: one web page, whose scripts in ``assets`` show findings that are plain JSON.

`writing.write_report` names the steps. It takes the user's arguments as a `request`. `comparisons`
tests periods, groups and scores, `quotations` chooses texts, and `page` puts all in one file.
"""
