[(class name: (constant) @define @type.name) (module name: (constant) @define @type.name)] @type
(class superclass: (_) @type.base) @type
(_ body: (body_statement (call method: (identifier) @_m (#any-of? @_m "include" "extend" "prepend") arguments: (_) @type.base))) @type
[(method name: (_) @define) (singleton_method name: (_) @define)] @scope
[(block) (do_block) (lambda)] @scope

(assignment left: [(identifier) (constant)] @bind right: (_) @value)
[(method_parameters (identifier) @bind) (block_parameters (identifier) @bind) (lambda_parameters (identifier) @bind)
 (optional_parameter name: (_) @bind) (keyword_parameter name: (_) @bind) (splat_parameter name: (_) @bind)
 (hash_splat_parameter name: (_) @bind) (block_parameter name: (_) @bind) (left_assignment_list (identifier) @bind)]
[(identifier) (constant)] @use
