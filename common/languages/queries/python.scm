(decorated_definition) @wrapper
(function_definition name: (_) @name body: (_) @body) @item.function
(class_definition name: (_) @name body: (_) @body) @item.class
[(import_statement) (import_from_statement) (future_import_statement)] @item.imports
(expression_statement (assignment left: (identifier) @name)) @item.variable
(type_alias_statement left: (type) @name) @item.type
[(if_statement) (try_statement) (with_statement)] @item.block @body
[(block) (elif_clause) (else_clause) (except_clause) (finally_clause)] @through

(comment) @comment
(string) @string
[(import_statement) (import_from_statement)] @reference
