id: starter-python
title: Python code runs no data as code and hides no errors
status: accepted
decision: >-
  Text is never evaluated or handed to a shell, errors are caught by name, and debugger calls are
  taken out before a commit.
---
id: python-no-eval
decision: starter-python
kind: hard
rule: Python code outside tests does not call eval or exec.
fix: Parse the text with json or ast.literal_eval, or look the name up in a dict.
scope:
  exclude: ["**/{site-packages,node_modules,tests,test,docs}", "test_*.py", "*_test.py"]
check: {type: code, language: python, forbid: ["eval($$$)", "exec($$$)"]}
examples:
  bad:
    - {path: bad_example.py, text: 'eval(text)'}
    - {path: bad_example.py, text: 'exec(text)'}
  good: [{path: good_example.py, text: "model.eval()  # not eval(text)"}]
---
id: python-no-shell
decision: starter-python
kind: hard
rule: Python code outside tests starts programs without a shell.
fix: Give subprocess.run a list of words, and leave out shell=True.
scope:
  exclude: ["**/{site-packages,node_modules,tests,test,docs}", "test_*.py", "*_test.py"]
check:
  type: code
  language: python
  forbid: ["os.system($$$)", "subprocess.$CALL($$$, shell=True, $$$)"]
examples:
  bad:
    - {path: bad_example.py, text: "os.system(line)"}
    - {path: bad_example.py, text: "subprocess.run(line, shell=True)"}
    - {path: bad_example.py, text: "subprocess.run(line, shell=True, check=True)"}
---
id: python-no-bare-except
decision: starter-python
kind: hard
rule: An except clause names what it catches.
fix: Name the exception. A bare except also swallows Ctrl-C.
scope: {exclude: "**/{site-packages,node_modules}"}
check:
  type: code
  language: python
  forbid: {kind: except_clause, regex: '^except\s*:'}
examples:
  bad: [{path: bad_example.py, text: "try:\n    run()\nexcept:\n    pass\n"}]
---
id: python-no-debugger
decision: starter-python
kind: hard
rule: No debugger call is left in Python code.
fix: Take it out.
scope: {exclude: "**/{site-packages,node_modules}"}
check: {type: code, language: python, forbid: ["breakpoint()", "$DEBUGGER.set_trace()"]}
examples:
  bad:
    - {path: bad_example.py, text: 'breakpoint()'}
    - {path: bad_example.py, text: 'pdb.set_trace()'}
