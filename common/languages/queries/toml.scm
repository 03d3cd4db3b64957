(table . (_) @name) @item.table @body
(table_array_element . (_) @name) @item.table @body
(pair . (_) @name) @item.key

(comment) @comment
(string) @string
