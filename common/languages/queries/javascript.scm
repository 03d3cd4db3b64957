(import_statement) @item.imports
(export_statement source: (_)) @item.imports
(export_statement) @wrapper
(decorator) @attribute
(function_declaration name: (_) @name body: (_) @body) @item.function
(generator_function_declaration name: (_) @name body: (_) @body) @item.function
(function_expression name: (_)? @name body: (_) @body) @item.function
(class_declaration name: (_) @name body: (_) @body) @item.class
(class name: (_)? @name body: (_) @body) @item.class
(method_definition name: (_) @name body: (_) @body) @item.method

[(lexical_declaration) (variable_declaration) (expression_statement)] @wrapper
(variable_declarator value: (call_expression function: (identifier) @_f (#eq? @_f "require"))) @item.imports
(variable_declarator name: (identifier) @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @item.function
(variable_declarator name: (identifier) @name value: (class body: (_) @body)) @item.class
(variable_declarator name: (identifier) @name value: [(object) (call_expression)] @body) @item.object
(variable_declarator name: (identifier) @name) @item.variable
(assignment_expression left: (_) @name
  right: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @item.function
(assignment_expression left: (_) @name right: [(object) (call_expression)] @body) @item.object
(pair key: (_) @name
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @item.method
(pair key: (_) @name value: (object) @body) @item.object

; A test or a route: `describe("name", () => { … })`.
(call_expression
  arguments: (arguments . (string (string_fragment) @name)
    [(arrow_function body: (statement_block) @body) (function_expression body: (_) @body)])) @item.callback
; A module wrapped in a function that is called at once.
(call_expression
  function: (parenthesized_expression
    [(arrow_function body: (statement_block) @body) (function_expression body: (_) @body)])
  arguments: (arguments . (identifier)? .)) @item.block
[(call_expression) (parenthesized_expression) (unary_expression) (member_expression) (if_statement)] @item.block @body
[(arguments) (statement_block) (else_clause) (object)] @through
(arrow_function body: (statement_block) @body) @item.function

(comment) @comment
[(string) (template_string)] @string
(import_statement) @reference
(export_statement source: (_)) @reference
(call_expression function: [(import) (identifier)] @_f (#any-of? @_f "import" "require")
  arguments: (arguments . (string) @reference))
