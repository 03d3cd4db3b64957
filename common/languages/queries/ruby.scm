(call method: (identifier) @_m (#any-of? @_m "require" "require_relative") !receiver) @item.imports
(class name: (_) @name body: (_)? @body) @item.class
(module name: (_) @name body: (_)? @body) @item.module
(singleton_class body: (_) @body) @item.singleton
(method name: (_) @name) @item.function
(singleton_method name: (_) @name) @item.function
(assignment left: (constant) @name) @item.constant
(call method: (identifier) @_m (#any-of? @_m "private" "protected" "public" "module_function")
  arguments: (argument_list (method name: (_) @name))) @item.function
(call arguments: (argument_list . [(string . (string_content) @name) (constant) @name (simple_symbol) @name])
  block: (do_block body: (_) @body)) @item.callback
[(if) (unless)] @item.block @body
[(then) (else)] @through

(comment) @comment
[(string) (heredoc_body)] @string
(call method: (identifier) @_m (#any-of? @_m "require" "require_relative") !receiver
  arguments: (argument_list . (string . (string_content) .))) @reference
(subshell . (string_content) @command)
