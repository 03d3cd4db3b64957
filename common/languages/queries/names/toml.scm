(bare_key) @use
