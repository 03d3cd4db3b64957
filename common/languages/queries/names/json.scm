(pair key: (string (string_content) @use))
