# The default output folder would be the package itself, and lib/etl is no pipeline.
output: .archmap
etl: false
exclude: [examples/]
