embedder: hash
