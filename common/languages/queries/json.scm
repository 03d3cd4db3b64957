(pair key: (string) @name value: [(object) (array)] @body) @item.key
(pair key: (string) @name) @item.key
(object (pair key: (string) @_k (#any-of? @_k "\"name\"" "\"id\"") value: (string) @name)) @item.item @body
[(object) (array)] @item.item @body

(comment) @comment
