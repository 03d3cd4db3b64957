openapi: 3.1.0
info:
  title: Holdall
  version: 0.1.0
  description: >-
    Files, searches, commands and history as data, under the same policy, journal, quotas and audit log as the tools.
    A path is relative to the first root, or absolute, or an address such as `work://plan.md`.
tags:
  - {name: session, description: "With a tenant's token, or the token of a service without tenants"}
  - {name: operator, description: "With the operator's token. The service needs `workspaces_dir`"}
security: [{token: []}]

paths:
  /files:
    parameters: &headers
      - {$ref: "#/components/parameters/Workspace"}
      - {$ref: "#/components/parameters/Session"}
      - {$ref: "#/components/parameters/Agent"}
      - {$ref: "#/components/parameters/Fork"}
      - {$ref: "#/components/parameters/Approver"}
    get:
      operationId: readFile
      summary: A file's bytes
      description: The header `ETag` has its tag.
      tags: [session]
      parameters:
        - {$ref: "#/components/parameters/Path"}
      responses:
        "200":
          description: Done
          content: {application/octet-stream: {schema: {type: string, contentMediaType: application/octet-stream}}}
        default: {$ref: "#/components/responses/Failure"}
    put:
      operationId: writeFile
      summary: Writes a file whole, or not at all
      description: Missing folders are made, and a link is written through.
      tags: [session]
      parameters:
        - {$ref: "#/components/parameters/Path"}
        - {name: If-Match, in: header, description: "It fails with `stale` unless the file has this tag", schema: {type: string}}
        - {name: If-None-Match, in: header, description: "It fails with `exists` if there is a file", schema: {const: "*"}}
      requestBody:
        content: {application/octet-stream: {schema: {type: string, contentMediaType: application/octet-stream}}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Changed"}}}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: remove
      summary: Removes a file, a link, or a folder with all that is in it
      tags: [session]
      parameters:
        - {$ref: "#/components/parameters/Path"}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Changed"}}}
        default: {$ref: "#/components/responses/Failure"}
  /folders:
    parameters: *headers
    get:
      operationId: list
      summary: A folder's entries, by name
      tags: [session]
      parameters:
        - {$ref: "#/components/parameters/Path"}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Entry"}}}}
        default: {$ref: "#/components/responses/Failure"}
    put:
      operationId: makeFolder
      summary: Makes a folder, with its missing parents
      tags: [session]
      parameters:
        - {$ref: "#/components/parameters/Path"}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Changed"}}}
        default: {$ref: "#/components/responses/Failure"}
  /stat:
    parameters: *headers
    get:
      operationId: stat
      summary: What is at a path
      tags: [session]
      parameters:
        - {$ref: "#/components/parameters/Path"}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Entry"}}}
        default: {$ref: "#/components/responses/Failure"}
  /real-path:
    parameters: *headers
    get:
      operationId: realPath
      summary: Where a path leads, with every link followed
      tags: [session]
      parameters:
        - {$ref: "#/components/parameters/Path"}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {type: object, required: [path], properties: {path: {type: string}}}}}
        default: {$ref: "#/components/responses/Failure"}
  /copy:
    parameters: *headers
    post:
      operationId: copy
      summary: Copies a file or a folder
      tags: [session]
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Pair"}}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Changed"}}}
        default: {$ref: "#/components/responses/Failure"}
  /move:
    parameters: *headers
    post:
      operationId: move
      summary: Moves a file or a folder
      tags: [session]
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Pair"}}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Changed"}}}
        default: {$ref: "#/components/responses/Failure"}
  /archive:
    parameters: *headers
    get:
      operationId: pack
      summary: A folder as a tar stream, without what is denied
      tags: [session]
      parameters:
        - {$ref: "#/components/parameters/Path"}
      responses:
        "200":
          description: Done
          content: {application/x-tar: {schema: {type: string, contentMediaType: application/octet-stream}}}
        default: {$ref: "#/components/responses/Failure"}
    put:
      operationId: unpack
      summary: Unpacks a tar, a gzipped tar or a zip into a folder, as one change
      tags: [session]
      parameters:
        - {$ref: "#/components/parameters/Path"}
      requestBody:
        content: {application/octet-stream: {schema: {type: string, contentMediaType: application/octet-stream}}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Changed"}}}
        default: {$ref: "#/components/responses/Failure"}
  /glob:
    parameters: *headers
    post:
      operationId: glob
      summary: Files by name
      tags: [session]
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Glob"}}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/GlobPage"}}}
        default: {$ref: "#/components/responses/Failure"}
  /grep:
    parameters: *headers
    post:
      operationId: grep
      summary: Lines by content
      tags: [session]
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Grep"}}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/GrepPage"}}}
        default: {$ref: "#/components/responses/Failure"}
  /commands:
    parameters: *headers
    post:
      operationId: run
      summary: Runs a command
      description: Each line of the answer is one object. The last has `finished` or `error`. Closing the connection ends the command.
      tags: [session]
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Command"}}}
      responses:
        "200":
          description: Done
          content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/CommandLine"}}}
        default: {$ref: "#/components/responses/Failure"}
  /changes:
    parameters: *headers
    get:
      operationId: changes
      summary: The latest changes
      tags: [session]
      parameters:
        - {name: session, in: query, description: "Only those of this session", schema: {type: string}}
        - {name: limit, in: query, description: "How many", schema: {type: integer, minimum: 0, default: 50}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Change"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /checkpoints:
    parameters: *headers
    get:
      operationId: checkpoints
      summary: The session's checkpoints, the latest first
      tags: [session]
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Checkpoint"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /checkpoints/{name}:
    parameters: *headers
    put:
      operationId: checkpoint
      summary: Names the session's present point
      tags: [session]
      parameters:
        - {$ref: "#/components/parameters/Name"}
      responses:
        "204":
          description: Done
        default: {$ref: "#/components/responses/Failure"}
  /diff:
    parameters: *headers
    get:
      operationId: diff
      summary: The session's net change, as a patch
      tags: [session]
      parameters:
        - {name: since, in: query, description: "A checkpoint, or a change's id", schema: {type: string, default: start}}
      responses:
        "200":
          description: Done
          content: {text/plain: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Failure"}
  /rewind:
    parameters: *headers
    post:
      operationId: rewind
      summary: Takes back the session's changes since a checkpoint, a change's id or `start`
      tags: [session]
      requestBody:
        content: {application/json: {schema: {type: object, required: [to], properties: {to: {type: string}}}}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {type: object, required: [report], properties: {report: {type: string}}}}}
        default: {$ref: "#/components/responses/Failure"}
  /forks:
    parameters: *headers
    get:
      operationId: forks
      summary: The workspace's forks
      tags: [session]
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Fork"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /forks/{name}:
    parameters: *headers
    put:
      operationId: createFork
      summary: Makes a fork
      tags: [session]
      parameters:
        - {$ref: "#/components/parameters/Name"}
      responses:
        "201":
          description: Done
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: discardFork
      summary: Erases a fork, and ends its commands
      tags: [session]
      parameters:
        - {$ref: "#/components/parameters/Name"}
      responses:
        "204":
          description: Done
        default: {$ref: "#/components/responses/Failure"}
  /forks/{name}/diff:
    parameters: *headers
    get:
      operationId: diffFork
      summary: What a fork has changed and not merged yet
      tags: [session]
      parameters:
        - {$ref: "#/components/parameters/Name"}
      responses:
        "200":
          description: Done
          content: {text/plain: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Failure"}
  /forks/{name}/merge:
    parameters: *headers
    post:
      operationId: mergeFork
      summary: Merges a fork into the workspace
      tags: [session]
      parameters:
        - {$ref: "#/components/parameters/Name"}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Changed"}}}
        default: {$ref: "#/components/responses/Failure"}
  /forks/{name}/update:
    parameters: *headers
    post:
      operationId: updateFork
      summary: Takes the workspace's side into a fork
      tags: [session]
      parameters:
        - {$ref: "#/components/parameters/Name"}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Changed"}}}
        default: {$ref: "#/components/responses/Failure"}
  /approvals/{approver}:
    parameters: *headers
    get:
      operationId: proposals
      summary: The changes that wait for this approver
      tags: [session]
      parameters:
        - {name: approver, in: path, required: true, schema: {type: string}}
        - {name: wait_ms, in: query, description: "How long to wait for one, up to 50,000", schema: {type: integer, minimum: 0, default: 0}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Proposal"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /approvals/{approver}/{id}:
    parameters: *headers
    post:
      operationId: decide
      summary: Gives a verdict
      tags: [session]
      parameters:
        - {name: approver, in: path, required: true, schema: {type: string}}
        - {name: id, in: path, required: true, schema: {type: string}}
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Verdict"}}}
      responses:
        "204":
          description: Done
        default: {$ref: "#/components/responses/Failure"}
  /tools:
    parameters: *headers
    get:
      operationId: tools
      summary: The tools' definitions, in a provider's shape
      tags: [session]
      parameters:
        - {name: format, in: query, required: true, description: "Whose shape", schema: {enum: [mcp, anthropic, openai, openai-strict, openai-responses, gemini]}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {type: array, items: {type: object}}}}
        default: {$ref: "#/components/responses/Failure"}
  /prompt:
    parameters: *headers
    get:
      operationId: prompt
      summary: A section for a system prompt
      tags: [session]
      responses:
        "200":
          description: Done
          content: {text/plain: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Failure"}
  /mcp:
    parameters: *headers
    post:
      operationId: mcp
      summary: Calls a tool, by MCP
      description: "`tools/call` needs no `initialize`. Send `Accept: application/json, text/event-stream`."
      tags: [session]
      requestBody:
        content: {application/json: {schema: {type: object}}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {type: object}}}
        default: {$ref: "#/components/responses/Failure"}
  /tenants:
    get:
      operationId: tenants
      summary: Every tenant
      tags: [operator]
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Tenant"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /tenants/{tenant}:
    get:
      operationId: tenant
      summary: One tenant
      tags: [operator]
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Tenant"}}}
        default: {$ref: "#/components/responses/Failure"}
    put:
      operationId: putTenant
      summary: Makes a tenant, or replaces its limits
      description: A new one gets 201, and comes with its token.
      tags: [operator]
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      requestBody:
        content: {application/json: {schema: {type: object, properties: {limits: {$ref: "#/components/schemas/Limits"}}}}}
      responses:
        "2XX":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Tenant"}}}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: eraseTenant
      summary: Erases a tenant, with its workspaces and their files
      tags: [operator]
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      responses:
        "204":
          description: Done
        default: {$ref: "#/components/responses/Failure"}
  /tenants/{tenant}/token:
    post:
      operationId: renewToken
      summary: Replaces a tenant's token
      tags: [operator]
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {type: object, required: [token], properties: {token: {type: string}}}}}
        default: {$ref: "#/components/responses/Failure"}
  /tenants/{tenant}/workspaces:
    get:
      operationId: workspaces
      summary: A tenant's workspaces
      tags: [operator]
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Workspace"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /tenants/{tenant}/workspaces/{workspace}:
    get:
      operationId: workspace
      summary: One workspace
      tags: [operator]
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {$ref: "#/components/parameters/WorkspaceName"}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Workspace"}}}
        default: {$ref: "#/components/responses/Failure"}
    put:
      operationId: createWorkspace
      summary: Makes a workspace, empty or from a tar, a gzipped tar or a zip
      tags: [operator]
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {$ref: "#/components/parameters/WorkspaceName"}
        - {name: ttl_seconds, in: query, description: "It is erased after this long", schema: {type: integer, minimum: 0}}
      requestBody:
        content: {application/octet-stream: {schema: {type: string, contentMediaType: application/octet-stream}}}
      responses:
        "201":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Workspace"}}}
        default: {$ref: "#/components/responses/Failure"}
    patch:
      operationId: setTtl
      summary: Sets its time to live, counting from now
      tags: [operator]
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {$ref: "#/components/parameters/WorkspaceName"}
      requestBody:
        content: {application/json: {schema: {type: object, properties: {ttl_seconds: {type: [integer, "null"], minimum: 0}}}}}
      responses:
        "200":
          description: Done
          content: {application/json: {schema: {$ref: "#/components/schemas/Workspace"}}}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: eraseWorkspace
      summary: Erases a workspace, with its files and its history
      tags: [operator]
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {$ref: "#/components/parameters/WorkspaceName"}
      responses:
        "204":
          description: Done
        default: {$ref: "#/components/responses/Failure"}
  /tenants/{tenant}/workspaces/{workspace}/archive:
    get:
      operationId: exportWorkspace
      summary: All its files, as a tar stream
      tags: [operator]
      parameters:
        - {$ref: "#/components/parameters/Tenant"}
        - {$ref: "#/components/parameters/WorkspaceName"}
      responses:
        "200":
          description: Done
          content: {application/x-tar: {schema: {type: string, contentMediaType: application/octet-stream}}}
        default: {$ref: "#/components/responses/Failure"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    Path: {name: path, in: query, required: true, schema: {type: string}}
    Name: {name: name, in: path, required: true, schema: {type: string}}
    Tenant: {name: tenant, in: path, required: true, schema: {type: string}}
    WorkspaceName: {name: workspace, in: path, required: true, schema: {type: string}}
    Workspace: {name: Holdall-Workspace, in: header, description: One that the operator has made, schema: {type: string}}
    Session: {name: Holdall-Session, in: header, description: Each has its own checkpoints and undo order, schema: {type: string}}
    Agent: {name: Holdall-Agent, in: header, description: A sub-agent of the session, schema: {type: string}}
    Fork: {name: Holdall-Fork, in: header, description: The fork to work in, schema: {type: string}}
    Approver: {name: Holdall-Approver, in: header, description: Each change waits for a verdict under this name, schema: {type: string}}
  responses:
    Failure:
      description: >-
        400 for a wrong request, 401 for a wrong token, 403 if the policy forbids it, 404 for what does not exist, 409 if something is
        in the way or has changed, 410 for a workspace that is gone, 413 past a limit, 429 past a rate, and 503 for what may work later.
      content: {application/json: {schema: {$ref: "#/components/schemas/Failure"}}}
  schemas:
    Failure:
      type: object
      required: [error]
      properties:
        error:
          type: object
          required: [message, data]
          properties:
            message: {type: string, description: "The code, the cause and the next step"}
            data:
              type: object
              required: [code]
              properties:
                code: {type: string, examples: [not-found, denied, stale]}
                errno: {enum: [EISDIR, ENOTDIR, null]}
    Entry:
      description: For a link it tells of the target, if that exists and may be read
      type: object
      required: [name, path, kind, is_link, size, mode, modified, tag]
      properties:
        name: {type: string}
        path: {type: string}
        kind: {enum: [file, folder, other]}
        is_link: {type: boolean}
        size: {type: integer}
        mode: {type: integer}
        modified: {type: string, format: date-time}
        tag: {type: string, description: "It differs once the file has changed"}
    Changed:
      type: object
      required: [change, paths, notices]
      properties:
        change: {type: [integer, "null"], description: "Its id, unless there was nothing to change"}
        paths: {type: array, items: {type: string}}
        notices: {type: array, items: {type: string}}
    Pair:
      type: object
      required: [from, to]
      properties:
        from: {type: string}
        to: {type: string, description: "The new path. A file there is replaced"}
    Glob:
      type: object
      required: [pattern]
      properties:
        pattern: {type: string, description: "As the tool takes it"}
        path: {type: string}
        offset: {type: integer, minimum: 0}
        limit: {type: [integer, "null"], minimum: 0, default: 10000}
    Grep:
      type: object
      required: [pattern]
      properties:
        pattern: {type: string, description: "As the tool takes it"}
        path: {type: string}
        offset: {type: integer, minimum: 0}
        limit: {type: [integer, "null"], minimum: 0, default: 10000}
        glob: {type: [string, "null"]}
        literal: {type: boolean}
        ignore_case: {type: boolean}
        multiline: {type: boolean}
    GlobPage:
      type: object
      required: [matches, has_more, timed_out, unreadable]
      properties:
        matches: {type: array, items: {$ref: "#/components/schemas/GlobMatch"}}
        has_more: {type: boolean, description: "Ask again with a higher `offset`"}
        timed_out: {type: boolean}
        unreadable: {type: integer, description: "How many files and folders could not be read"}
    GrepPage:
      type: object
      required: [matches, has_more, timed_out, unreadable]
      properties:
        matches: {type: array, items: {$ref: "#/components/schemas/GrepMatch"}}
        has_more: {type: boolean, description: "Ask again with a higher `offset`"}
        timed_out: {type: boolean}
        unreadable: {type: integer, description: "How many files and folders could not be read"}
    GlobMatch:
      type: object
      required: [path, is_ignored]
      properties:
        path: {type: string}
        is_ignored: {type: boolean}
    GrepMatch:
      type: object
      required: [path, line, text, is_cut]
      properties:
        path: {type: string}
        line: {type: integer}
        text: {type: string}
        is_cut: {type: boolean}
    Command:
      type: object
      required: [command]
      properties:
        command: {description: "A script for bash, or a program and its arguments", oneOf: [{type: string}, {type: array, items: {type: string}}]}
        cwd: {type: string}
        env: {type: object, additionalProperties: {type: string}}
        stdin: {type: string, contentEncoding: base64}
        timeout_ms: {type: [integer, "null"], minimum: 0}
    CommandLine:
      type: object
      properties:
        stdout: {type: string, contentEncoding: base64}
        stderr: {type: string, contentEncoding: base64}
        finished: {$ref: "#/components/schemas/Finished"}
        error: {$ref: "#/components/schemas/Failure/properties/error"}
    Finished:
      type: object
      required: [process_id, exit_code, timed_out, dropped_bytes, change, changed, left_out, jobs, notices]
      properties:
        process_id: {type: string}
        exit_code: {type: [integer, "null"], description: "Null if it was ended"}
        timed_out: {type: boolean}
        dropped_bytes: {type: integer, description: "Output that came after its log was full"}
        change: {type: [integer, "null"]}
        changed: {type: array, items: {type: string}}
        left_out: {type: array, items: {type: string}, description: "What cannot be undone"}
        jobs: {type: array, items: {type: string}, description: "What it has left running"}
        notices: {type: array, items: {type: string}}
    Change:
      type: object
      required: [id, at, session, tool, reverts, reverted, files]
      properties:
        id: {type: integer}
        at: {type: string, format: date-time}
        session: {type: string}
        tool: {type: string}
        reverts: {type: [integer, "null"]}
        reverted: {type: boolean}
        files: {type: array, items: {$ref: "#/components/schemas/ChangedFile"}}
    ChangedFile:
      type: object
      required: [path, effect]
      properties:
        path: {type: string}
        effect: {enum: [created, modified, deleted]}
    Checkpoint:
      type: object
      required: [name, after_change]
      properties:
        name: {type: string}
        after_change: {type: integer}
    Fork:
      type: object
      required: [name, created, bytes]
      properties:
        name: {type: string}
        created: {type: string, format: date-time}
        bytes: {type: integer}
    Proposal:
      type: object
      required: [id, session, tool, paths, diff]
      properties:
        id: {type: string}
        session: {type: string}
        tool: {type: string}
        paths: {type: array, items: {type: string}}
        diff: {type: string}
    Verdict:
      type: object
      required: [approve]
      properties:
        approve: {type: boolean}
        reason: {type: string, description: "The model reads it"}
    Limits: {type: object, description: "Keys of the configuration, such as `allow_shell` and `max_stored_bytes`"}
    Tenant:
      type: object
      required: [name, limits]
      properties:
        name: {type: string}
        limits: {$ref: "#/components/schemas/Limits"}
        token: {type: string}
    Workspace:
      type: object
      required: [name, root, created, expires]
      properties:
        name: {type: string}
        root: {type: string}
        created: {type: string, format: date-time}
        expires: {type: [string, "null"], format: date-time}
