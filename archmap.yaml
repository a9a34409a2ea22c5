# The default output folder would be the package itself, and lib/etl is no pipeline.
output: .archmap
etl: false
exclude: [examples/]

# The layers that import-linter holds too; .ci/run fails on any violation.
policies:
  - name: The model knows no other part
    from: [archmap/lib/model/]
    forbid: [archmap/lib/*, "!archmap/lib/model/"]
  - name: Languages know no stage
    from: [archmap/lib/languages/, archmap/lib/sql/, archmap/lib/dataflow.py, archmap/lib/graph.py, archmap/lib/workers.py,
      archmap/lib/background.py]
    forbid: [archmap/lib/source/, archmap/lib/evaluate/, archmap/lib/symbols/, archmap/lib/etl/, archmap/lib/render/, archmap/lib/store/]
  - name: Nothing below knows the plug-ins
    from: [archmap/lib/]
    except: [archmap/lib/plugins/, archmap/lib/ask/]
    forbid: [archmap/lib/plugins/]
  - name: Nothing below knows what is asked
    from: [archmap/lib/]
    except: [archmap/lib/ask/]
    forbid: [archmap/lib/ask/]
  - name: A plug-in sees the evaluator only through its API
    from: [archmap/lib/plugins/]
    forbid: [archmap/lib/evaluate/*, "!archmap/lib/evaluate/api.py"]
  - name: The library knows neither tasks nor doit
    from: [archmap/lib/]
    forbid: [archmap/tasks/, archmap/cli.py, archmap/arguments.py, doit]
  - name: Reading, writing, reviewing and tasks have no cycle
    acyclic: [archmap/tasks/, archmap/lib/source/, archmap/lib/store/, archmap/lib/ask/review/]
