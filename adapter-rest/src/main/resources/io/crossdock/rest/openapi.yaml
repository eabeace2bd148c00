# The schemas QueueSettings and LogSettings are added from the declarations when this is served.
openapi: 3.1.0
info:
  title: Crossdock
  version: "1"
  description: >-
    Queues, topics and logs over HTTP. Durations are written as 250ms, 30s or 7d, and sizes as 64MiB.
    Every route takes the header Crossdock-Namespace or the query parameter namespace, and then acts in that namespace.
    An unknown query parameter, Crossdock- header or JSON field is refused.
    The GET of one definition has an ETag. Its PUT, PATCH and DELETE take If-Match and If-None-Match, and answer 412 if that fails.
security: [{basic: []}, {bearer: []}, {}]
paths:
  /v1/topics/{topic}:
    parameters:
      - name: topic
        in: path
        required: true
        description: "Levels with / between them. In a filter * or + is one level, > is one or more, and # (as %23) is any number."
        schema: {type: string}
    post:
      operationId: publish
      summary: Publish to a topic
      parameters: &send
        - {name: atomic, in: query, description: Store all of a batch or none., schema: {type: boolean, default: false}}
        - {name: reply, in: query, description: "Makes it a request. With a duration the response is the reply, or 504. With async it is 202 and a URL.", schema: {type: string}}
        - {name: Idempotency-Key, in: header, description: A queue with a duplicateWindow takes it once., schema: {type: string}}
        - {name: Crossdock-Key, in: header, description: Keeps order in a queue and picks a log's partition., schema: {type: string}}
        - {name: Crossdock-Message-Id, in: header, schema: {type: string}}
        - {name: Crossdock-Correlation-Id, in: header, schema: {type: string}}
        - {name: Crossdock-Reply-To, in: header, description: "An address such as queue://replies.", schema: {type: string}}
        - {name: Crossdock-Type, in: header, schema: {type: string}}
        - {name: Crossdock-Priority, in: header, schema: {type: integer, minimum: 0, maximum: 255, default: 4}}
        - {name: Crossdock-Timestamp, in: header, schema: {type: string, format: date-time}}
        - {name: Crossdock-Ttl, in: header, description: A duration from now., schema: {type: string}}
        - {name: Crossdock-Expires-At, in: header, schema: {type: string, format: date-time}}
        - {name: Crossdock-Delay, in: header, description: A duration from now., schema: {type: string}}
        - {name: Crossdock-Deliver-At, in: header, schema: {type: string, format: date-time}}
        - {name: Crossdock-Retain, in: header, description: Only for a topic., schema: {type: boolean}}
      requestBody: {$ref: "#/components/requestBodies/Send"}
      responses: &sent
        "200":
          description: Stored wherever it must be.
          content:
            application/json:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/Sent"
                  - {type: object, required: [results], properties: {results: {type: array, items: {$ref: "#/components/schemas/Sent"}}}}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: subscribe
      summary: Subscribe to a topic filter
      parameters:
        - $ref: "#/components/parameters/selector"
        - {name: retained, in: query, description: Begin with the retained messages., schema: {type: boolean, default: true}}
      responses: &events
        "200":
          description: >-
            Server-sent events. The data of an unnamed event is a Message. An event named dropped has a count of missed
            messages, and one named ended has a Problem.
          content: {text/event-stream: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/queues:
    get:
      operationId: listQueues
      summary: List queues by name
      parameters: &search [{$ref: "#/components/parameters/after"}, {$ref: "#/components/parameters/limit"}, {$ref: "#/components/parameters/match"}]
      responses:
        "200":
          description: One page. It has next if there is another.
          content:
            application/json:
              schema: {type: object, properties: {queues: {type: array, items: {$ref: "#/components/schemas/Queue"}}, next: {type: string}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/queues/{name}:
    parameters: &name [{$ref: "#/components/parameters/name"}]
    put:
      operationId: defineQueue
      summary: Create a queue, or replace its settings and topics
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Queue"}}}}
      responses:
        "200": {$ref: "#/components/responses/Queue"}
        "201": {$ref: "#/components/responses/Queue"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: configureQueue
      summary: Change some settings of a queue, or its topics; null resets a setting
      requestBody: &queueChanges {content: {application/json: {schema: {$ref: "#/components/schemas/Queue"}}}}
      responses: &queue
        "200": {$ref: "#/components/responses/Queue"}
        default: {$ref: "#/components/responses/Problem"}
    get: {operationId: describeQueue, summary: Describe a queue, responses: *queue}
    delete:
      operationId: deleteQueue
      summary: Delete a queue and its messages
      responses: &done
        "204": {description: Done and stored.}
        default: {$ref: "#/components/responses/Problem"}
  /v1/queues/{name}/messages:
    parameters: *name
    post:
      operationId: sendToQueue
      summary: Send to a queue
      parameters: *send
      requestBody: {$ref: "#/components/requestBodies/Send"}
      responses: *sent
    get:
      operationId: browse
      summary: Read messages without taking them
      parameters:
        - $ref: "#/components/parameters/after"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/selector"
      responses:
        "200":
          description: One page of about a MiB at most. Only the last is empty, and has no next.
          content:
            application/json:
              schema: {type: object, properties: {messages: {$ref: "#/components/schemas/Messages"}, next: {type: string}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: purge
      summary: Remove all messages that no consumer holds
      responses:
        "200":
          description: How many were removed.
          content: {application/json: {schema: {type: object, properties: {purged: {type: integer}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/queues/{name}/receive:
    parameters: *name
    post:
      operationId: receive
      summary: Lease messages
      parameters:
        - &wait {name: wait, in: query, description: "How long to wait for a message, up to 5m.", schema: {type: string, default: 0s}}
        - &lease {name: lease, in: query, description: "The time to settle it, up to 12h.", schema: {type: string, default: 30s}}
        - &ack {name: ack, in: query, description: auto settles before answering., schema: {type: string, enum: [manual, auto], default: manual}}
        - &max {name: max, in: query, description: Take up to this many and answer in the JSON form., schema: {type: integer, minimum: 1, maximum: 1000}}
        - $ref: "#/components/parameters/selector"
      responses: &received
        "200":
          description: One raw body with the headers of a send, or the JSON form if max or Accept asks for it.
          headers:
            Crossdock-Receipt: {description: Settles the message., schema: {type: string}}
            Crossdock-Address: {description: Where it was sent., schema: {type: string}}
            Crossdock-Failures: {description: Earlier deliveries that failed., schema: {type: integer}}
            Crossdock-Redelivered: {schema: {type: boolean}}
            Crossdock-Body: {description: Tells a missing body from an empty one., schema: {const: none}}
            Crossdock-Omitted: {description: How many headers did not fit., schema: {type: integer}}
          content:
            application/vnd.crossdock+json:
              schema: {type: object, properties: {messages: {$ref: "#/components/schemas/Messages"}}}
            "*/*": {}
        "204": {description: Nothing came in time.}
        default: {$ref: "#/components/responses/Problem"}
  /v1/queues/{name}/receipts/{receipt}/{outcome}:
    parameters:
      - $ref: "#/components/parameters/name"
      - &receipt {name: receipt, in: path, required: true, schema: {type: string}}
      - &outcome {name: outcome, in: path, required: true, schema: {$ref: "#/components/schemas/Outcome"}}
    post:
      operationId: settle
      summary: Settle one message; 410 if its lease has ended
      parameters:
        - &reason {name: reason, in: query, description: Recorded if it is dead-lettered., schema: {type: string, maxLength: 1024}}
      responses: *done
  /v1/queues/{name}/settle:
    parameters: *name
    post:
      operationId: settleMany
      summary: Settle several messages
      requestBody: &receipts
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [receipts, outcome]
              properties:
                receipts: {type: array, maxItems: 1000, items: {type: string}}
                outcome: {$ref: "#/components/schemas/Outcome"}
                reason: {type: string, maxLength: 1024}
      responses: &settled
        "200":
          description: All were settled.
          content:
            application/json:
              schema: {type: object, properties: {results: {type: array, items: {type: object, properties: {settled: {const: true}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/queues/{name}/pause:
    parameters: *name
    post: {operationId: pause, summary: Stop deliveries, responses: *queue}
  /v1/queues/{name}/resume:
    parameters: *name
    post: {operationId: resume, summary: Resume deliveries, responses: *queue}
  /v1/queues/{name}/redrive:
    parameters: *name
    post:
      operationId: redrive
      summary: Move dead letters back to the queues that they came from
      parameters:
        - {name: max, in: query, description: Move at most this many., schema: {type: integer, minimum: 1}}
      responses:
        "200":
          description: How many were moved.
          content: {application/json: {schema: {type: object, properties: {moved: {type: integer}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/queue-defaults:
    get:
      operationId: listQueueDefaults
      summary: List the default settings by name pattern
      responses:
        "200":
          description: Settings by pattern.
          content:
            application/json:
              schema: {type: object, properties: {defaults: {type: object, additionalProperties: {$ref: "#/components/schemas/QueueSettings"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/queue-defaults/{pattern}:
    parameters:
      - {name: pattern, in: path, required: true, description: "* is any text. Longer patterns win.", schema: {type: string}}
    put: {operationId: defineQueueDefaults, summary: Set defaults for matching queues, requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/QueueSettings"}}}}, responses: *done}
    delete: {operationId: deleteQueueDefaults, summary: Remove a pattern's defaults, responses: *done}

  /v1/log-defaults:
    get:
      operationId: listLogDefaults
      summary: List the default settings of logs, by name pattern
      responses:
        "200":
          description: Settings by pattern.
          content:
            application/json:
              schema: {type: object, properties: {defaults: {type: object, additionalProperties: {$ref: "#/components/schemas/LogSettings"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/log-defaults/{pattern}:
    parameters:
      - {name: pattern, in: path, required: true, description: "* is any text. Longer patterns win.", schema: {type: string}}
    put:
      operationId: defineLogDefaults
      summary: Set defaults for matching logs
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/LogSettings"}}}}
      responses: *done
    delete: {operationId: deleteLogDefaults, summary: Remove a pattern's defaults, responses: *done}

  /v1/logs:
    get:
      operationId: listLogs
      summary: List logs by name
      parameters: *search
      responses:
        "200":
          description: One page. It has next if there is another.
          content:
            application/json:
              schema: {type: object, properties: {logs: {type: array, items: {$ref: "#/components/schemas/Log"}}, next: {type: string}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/logs/{name}:
    parameters: *name
    put:
      operationId: defineLog
      summary: Create a log, or replace its settings and topics
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Log"}}}}
      responses:
        "200": {$ref: "#/components/responses/Log"}
        "201": {$ref: "#/components/responses/Log"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: changeLog
      summary: Change some settings of a log, or its topics
      requestBody: &logChanges {content: {application/json: {schema: {$ref: "#/components/schemas/Log"}}}}
      responses: &changedLog
        "200": {$ref: "#/components/responses/Log"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: describeLog
      summary: Describe a log
      responses:
        "200": {$ref: "#/components/responses/Log"}
        default: {$ref: "#/components/responses/Problem"}
    delete: {operationId: deleteLog, summary: Delete a log and its records, responses: *done}
  /v1/logs/{name}/settings:
    parameters: *name
    post: {operationId: setLogSettings, summary: The same as PATCH on the log, requestBody: *logChanges, responses: *changedLog}
  /v1/logs/{name}/promote:
    parameters: *name
    post:
      operationId: promoteMirror
      summary: Make a mirror writable and delete its bridge
      parameters:
        - {name: force, in: query, description: "Also if the source is unreachable, ahead or still being read.", schema: {type: boolean, default: false}}
      responses: *changedLog
  /v1/logs/{name}/records:
    parameters: *name
    post:
      operationId: append
      summary: Append to a log
      parameters: *send
      requestBody: {$ref: "#/components/requestBodies/Send"}
      responses: *sent
    get:
      operationId: replay
      summary: Read records, from the earliest unless told
      parameters:
        - $ref: "#/components/parameters/from"
        - {name: to, in: query, description: "Stop before this offset or time, written like from.", schema: {type: string, default: latest}}
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/partition"
        - $ref: "#/components/parameters/topic"
        - $ref: "#/components/parameters/selector"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: One page, in order within each partition. A filter can leave it empty while more is true.
          content:
            application/json:
              schema: {type: object, properties: {records: {$ref: "#/components/schemas/Messages"}, cursor: {type: string}, more: {type: boolean}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/logs/{name}/events:
    parameters: *name
    get:
      operationId: follow
      summary: Follow a log, from its end unless told
      parameters:
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/partition"
        - $ref: "#/components/parameters/topic"
        - $ref: "#/components/parameters/selector"
        - {name: Last-Event-ID, in: header, description: Goes on after this event. Overrides from and cursor., schema: {type: string}}
      responses: *events
  /v1/logs/{name}/groups:
    parameters: *name
    get:
      operationId: listGroups
      summary: List the groups that read a log, with their lag
      responses:
        "200":
          description: By name.
          content:
            application/json:
              schema: {type: object, properties: {groups: {type: array, items: {$ref: "#/components/schemas/Group"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/logs/{name}/groups/{group}:
    parameters: &inGroup
      - $ref: "#/components/parameters/name"
      - &groupName {name: group, in: path, required: true, schema: {type: string}}
    put:
      operationId: declareGroup
      summary: Create a shared group unless it exists, at the log's end unless told
      parameters:
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/partition"
        - $ref: "#/components/parameters/topic"
        - $ref: "#/components/parameters/selector"
        - {name: order, in: query, description: Keeps each key with one reader at a time., schema: {const: key}}
      responses: &group
        "2XX":
          description: The group; 201 if it is new.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Group"}
        default: {$ref: "#/components/responses/Problem"}
    get: {operationId: describeGroup, summary: Show a group's lag, responses: *group}
    delete: {operationId: deleteGroup, summary: Delete a group, responses: *done}
  /v1/logs/{name}/groups/{group}/partitions:
    parameters: *inGroup
    get:
      operationId: describeGroupByPartition
      summary: Show a group's lag in each partition
      responses:
        "200": {description: "One that it has not begun has no nextOffset.", content: {application/json: {schema: {type: object, properties: {partitions: {type: array, items: {type: object, properties: {partition: {type: integer}, nextOffset: {type: integer}, unsettled: {type: integer}, lag: {type: integer}}}}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/logs/{name}/groups/{group}/rewind:
    parameters: *inGroup
    post:
      operationId: rewindGroup
      summary: Move a group to an offset or a time
      parameters:
        - {name: partition, in: query, description: Move it only in this one., schema: {type: integer, minimum: 0}}
        - $ref: "#/components/parameters/from"
      responses: *group
  /v1/logs/{name}/groups/{group}/receive:
    parameters: *inGroup
    post: {operationId: receiveInGroup, summary: Lease records as one of a shared group, parameters: [*wait, *lease, *ack, *max], responses: *received}
  /v1/logs/{name}/groups/{group}/receipts/{receipt}/{outcome}:
    parameters: [{$ref: "#/components/parameters/name"}, *groupName, *receipt, *outcome]
    post: {operationId: settleInGroup, summary: Settle one record, parameters: [*reason], responses: *done}
  /v1/logs/{name}/groups/{group}/settle:
    parameters: *inGroup
    post: {operationId: settleManyInGroup, summary: Settle several records, requestBody: *receipts, responses: *settled}

  /v1/self:
    get:
      operationId: describeSelf
      summary: Who is logged in
      responses:
        "200": {description: The user and its roles., content: {application/json: {schema: {type: object, properties: {user: {type: string}, roles: {type: array, items: {type: string}}, loginsRequired: {type: boolean}, namespace: {type: string}, namespaces: {description: Those that it may enter., type: array, items: {type: string}}, administersBroker: {type: boolean}, may: {description: What it can do under some name., type: array, items: {enum: [monitor, administer, monitor-broker, administer-broker, send, receive-topics, create-queues, create-logs, create-exchanges]}}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/users:
    get:
      operationId: listUsers
      summary: List users by name
      parameters: *search
      responses:
        "200": {description: It needs the role admin or monitor., content: {application/json: {schema: {type: object, properties: {users: {type: array, items: {$ref: "#/components/schemas/User"}}, next: {type: string}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/users/{name}:
    parameters: *name
    put:
      operationId: defineUser
      summary: Create or replace a user
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}}
      responses:
        "200": {description: The user; 201 if it is new., content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: describeUser
      summary: Describe a user
      responses:
        "200": {description: The user., content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteUser
      summary: Delete a user
      parameters:
        - {name: force, in: query, description: Without it the answer is 409 if the user feeds anything., schema: {type: boolean, default: false}}
      responses:
        "204": {description: Connections that relied on it have been closed.}
        default: {$ref: "#/components/responses/Problem"}
  /v1/roles:
    get:
      operationId: listRoles
      summary: List roles by name
      responses:
        "200": {description: It needs the role admin or monitor., content: {application/json: {schema: {type: object, properties: {roles: {type: array, items: {$ref: "#/components/schemas/Role"}}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/roles/{name}:
    parameters: *name
    put:
      operationId: defineRole
      summary: Create or replace a role
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Role"}}}}
      responses:
        "200": {description: The role; 201 if it is new., content: {application/json: {schema: {$ref: "#/components/schemas/Role"}}}}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: describeRole
      summary: Describe a role
      responses:
        "200": {description: The role., content: {application/json: {schema: {$ref: "#/components/schemas/Role"}}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteRole
      summary: Delete a role
      responses:
        "204": {description: Connections that relied on it have been closed.}
        default: {$ref: "#/components/responses/Problem"}
  /v1/namespaces:
    get:
      operationId: listNamespaces
      summary: List namespaces by name
      parameters: *search
      responses:
        "200": {description: "Those that the user monitors or administers.", content: {application/json: {schema: {type: object, properties: {namespaces: {type: array, items: {$ref: "#/components/schemas/Namespace"}}, next: {type: string}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/namespaces/{name}:
    parameters: *name
    put:
      operationId: defineNamespace
      summary: Create a namespace, or replace its quotas
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Namespace"}}}}
      responses:
        "200": {description: The namespace; 201 if it is new., content: {application/json: {schema: {$ref: "#/components/schemas/Namespace"}}}}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: describeNamespace
      summary: Describe a namespace
      responses:
        "200": {description: The namespace., content: {application/json: {schema: {$ref: "#/components/schemas/Namespace"}}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteNamespace
      summary: Delete a namespace
      parameters: [{name: force, in: query, description: Delete it although it holds something or has clients., schema: {type: boolean, default: false}}]
      responses:
        "204": {description: "Its clients are closed, and its messages, definitions, shares and users are gone."}
        default: {$ref: "#/components/responses/Problem"}
  /v1/shares:
    get:
      operationId: listShares
      summary: List shares by name
      responses:
        "200": {description: "Those from and to the namespaces that the user monitors or administers.", content: {application/json: {schema: {type: object, properties: {shares: {type: array, items: {$ref: "#/components/schemas/Share"}}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/shares/{name}:
    parameters: *name
    put:
      operationId: defineShare
      summary: Create or replace a share, as an administrator of both namespaces
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Share"}}}}
      responses:
        "200": {description: The share; 201 if it is new., content: {application/json: {schema: {$ref: "#/components/schemas/Share"}}}}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: describeShare
      summary: Describe a share
      responses:
        "200": {description: The share., content: {application/json: {schema: {$ref: "#/components/schemas/Share"}}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteShare
      summary: Delete a share
      responses:
        "204": {description: "Nothing more crosses."}
        default: {$ref: "#/components/responses/Problem"}
  /v1/exchanges:
    get:
      operationId: listExchanges
      summary: List the exchanges on which you have a right
      parameters: *search
      responses:
        "200": {description: A page of exchanges., content: {application/json: {schema: {type: object, properties: {exchanges: {type: array, items: {$ref: "#/components/schemas/Exchange"}}, next: {type: string}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/exchanges/{name}:
    parameters: *name
    put:
      operationId: defineExchange
      summary: Create an exchange, or replace its definition and keep its bindings
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Exchange"}}}}
      responses:
        "200": {description: The exchange; 201 if it is new., content: {application/json: {schema: {$ref: "#/components/schemas/Exchange"}}}}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: describeExchange
      summary: Describe an exchange, with the bindings that lead from it
      responses:
        "200": {description: The exchange., content: {application/json: {schema: {$ref: "#/components/schemas/Exchange"}}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteExchange
      summary: Delete an exchange, with the bindings from and to it
      responses:
        "204": {description: It is gone.}
        default: {$ref: "#/components/responses/Problem"}
  /v1/exchanges/{name}/bindings:
    parameters: *name
    post:
      operationId: bind
      summary: Bind a queue, a log or another exchange
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Binding"}}}}
      responses:
        "204": {description: The binding exists.}
        default: {$ref: "#/components/responses/Problem"}
  /v1/exchanges/{name}/bindings/{id}:
    parameters:
      - {name: name, in: path, required: true, schema: {type: string}}
      - {name: id, in: path, required: true, schema: {type: string}}
    delete:
      operationId: unbind
      summary: Remove a binding
      responses:
        "204": {description: It is gone.}
        default: {$ref: "#/components/responses/Problem"}
  /v1/object-store:
    get:
      operationId: describeObjectStore
      summary: Show what each shard keeps in the object store, and why it cannot upload
      responses:
        "200":
          description: One item for each shard.
          content:
            application/json:
              schema: {type: object, properties: {shards: {type: array, items: {type: object, properties: {name: {type: string}, objects: {type: integer}, storedBytes: {type: integer}, waitingBytes: {type: integer}, problem: {type: string}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/object-store/claim:
    post:
      operationId: claimObjectStore
      summary: Take the object store from another broker, and delete the segments that only it knows
      responses:
        "204": {description: The store is this broker's.}
        default: {$ref: "#/components/responses/Problem"}
  /v1/object-store/backups/{name}:
    parameters: *name
    post:
      operationId: backUpToObjectStore
      summary: Write all data as of one moment to the object store
      responses:
        "201": {description: Its size and how much of that was new., content: {application/json: {schema: {type: object, properties: {name: {type: string}, sizeBytes: {type: integer}, copiedBytes: {type: integer}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/backup:
    get:
      operationId: backUp
      summary: Download all data as of one moment
      responses:
        "200": {description: A ZIP file for crossdock backup restore., content: {application/zip: {}}}
        default: {$ref: "#/components/responses/Problem"}
  /metrics:
    get:
      operationId: scrape
      summary: Read the metrics
      responses:
        "200": {description: In Prometheus's text format., content: {text/plain: {}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/definitions:
    get:
      operationId: exportDefinitions
      summary: Export all definitions without their secrets
      responses:
        "200": {description: By section and then by name., content: {application/json: {schema: {$ref: "#/components/schemas/Definitions"}}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: importDefinitions
      summary: Create or replace the given definitions
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Definitions"}}}}
      responses:
        "200": {description: How many of each section were defined and why the others were not., content: {application/json: {schema: {type: object, properties: {defined: {type: object, additionalProperties: {type: integer}}, refused: {type: array, items: {type: string}}}}}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/cluster:
    get:
      operationId: describeCluster
      summary: Show the nodes, and each shard's leader and replicas
      responses:
        "200":
          description: A single node shows as a cluster of one.
          content:
            application/json:
              schema:
                type: object
                properties:
                  name: {type: string}
                  self: {type: integer, description: The node that answers.}
                  replicas: {type: integer, description: How many replicas each shard is to have.}
                  failuresTolerated: {$ref: "#/components/schemas/FailuresTolerated"}
                  survivesZoneLoss: {type: boolean, description: Whether every shard would keep its majority without any one zone.}
                  nodes:
                    type: array
                    items:
                      type: object
                      properties:
                        id: {type: integer}
                        address: {type: string}
                        zone: {type: string}
                        replicas: {type: integer, description: Its own cluster.replicas. The cluster's changes once all nodes agree.}
                        state: {enum: [serving, joining, unreachable]}
                        role: {enum: [storage, gateway]}
                        sharesLimits: {type: boolean, description: Whether what it uses counts against the limits on the node that answers.}
                        wish: {enum: [active, drained, removed]}
                        http: {type: string, description: Where its HTTP listener is bound.}
                        clients: {enum: [taken, leaving, gone], description: A node that is drained or stopping sends its clients away.}
                  shards: {$ref: "#/components/schemas/Shards"}
                  totals: {type: object, description: "The sum of the nodes' counters, some seconds old.", additionalProperties: {type: integer}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/cluster/shards:
    get:
      operationId: describeShards
      summary: Show how the slots are spread over the shards, and what is still to move
      responses:
        "200":
          description: The progress of any moves.
          content:
            application/json:
              schema:
                type: object
                properties:
                  shards: {type: integer}
                  slots: {type: array, description: How many each shard has., items: {type: integer}}
                  done: {type: boolean, description: Whether nothing is moving or due to.}
                  slotsLeft: {type: integer}
                  queuesLeft: {type: integer, description: Those that are due now. More follow once the slots are even.}
                  copiedBytes: {type: integer, description: Of the move that is under way.}
                  problem: {type: string, description: "Why the last move was given up, to be tried again. Empty if it was not."}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: setShards
      summary: Add shards, to which work then moves
      parameters:
        - {name: count, in: query, required: true, description: How many there are to be., schema: {type: integer, maximum: 256}}
      responses: *done
  /v1/queues/{name}/move:
    parameters: *name
    post:
      operationId: moveQueue
      summary: Take a queue to another shard, while its clients go on
      parameters:
        - {name: shard, in: query, required: true, schema: {type: integer, minimum: 0}}
      responses: *done
  /v1/cluster/nodes/{id}:
    parameters: &ofNode
      - {name: id, in: path, required: true, schema: {type: integer}}
    delete: {operationId: removeNode, summary: Move everything off a node and then forget it, responses: *done}
  /v1/cluster/nodes/{id}/drain:
    parameters: *ofNode
    post: {operationId: drainNode, summary: Move leaders and replicas off a node, responses: *done}
  /v1/cluster/nodes/{id}/resume:
    parameters: *ofNode
    post: {operationId: resumeNode, summary: Undo a drain, responses: *done}

  /v1/queues/{name}/messages/delete:
    parameters: *name
    post:
      operationId: deleteMessages
      summary: "Delete messages that no consumer holds"
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Picked"}}}}
      responses:
        "200": {description: "How many.", content: {application/json: {schema: {type: object, properties: {deleted: {type: integer}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/queues/{name}/messages/move:
    parameters: *name
    post:
      operationId: moveMessages
      summary: "Move messages that no consumer holds to another queue"
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Picked"}}}}
      responses:
        "200": {description: "How many.", content: {application/json: {schema: {type: object, properties: {moved: {type: integer}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/queues/{name}/messages/resend:
    parameters: *name
    post:
      operationId: resendMessages
      summary: "Publish copies of messages, and leave them in the queue"
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Picked"}}}}
      responses:
        "200": {description: "How many.", content: {application/json: {schema: {type: object, properties: {resent: {type: integer}, unrouted: {description: Those of them that nothing took. Left out if there are none., type: integer}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/queues/{name}/messages/redrive:
    parameters: *name
    post:
      operationId: redriveMessages
      summary: Move these dead letters back to the queues that they came from
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Picked"}}}}
      responses:
        "200": {description: "How many.", content: {application/json: {schema: {type: object, properties: {moved: {type: integer}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/queues/{name}/search:
    parameters: *name
    get:
      operationId: searchMessages
      summary: Look through the next stretch of a queue for plain text, and take nothing
      parameters:
        - {name: text, in: query, description: "Sought in any case in the body, key, address, ids, type and properties as NAME=VALUE.", schema: {type: string, maxLength: 1000}}
        - {name: onlyIds, in: query, description: Give only the id of each message., schema: {type: boolean, default: false}}
        - {$ref: "#/components/parameters/selector"}
        - {$ref: "#/components/parameters/after"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200": {description: "What about 10,000 messages or 4 MiB held. It may be empty, and has next unless the queue has ended.", content: {application/json: {schema: {type: object, properties: {messages: {$ref: "#/components/schemas/Messages"}, examined: {description: Of those that the selector lets through., type: integer}, next: {type: string}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/sessions:
    get:
      operationId: listSessions
      summary: List the queues behind persistent sessions and durable or shared subscriptions
      parameters: *search
      responses:
        "200": {description: "One page, which may be short. It has next if there is another.", content: {application/json: {schema: {type: object, properties: {queues: {type: array, items: {$ref: "#/components/schemas/Queue"}}, next: {type: string}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/rights:
    get:
      operationId: describeRights
      summary: Say what the caller may do with an address
      parameters:
        - {name: address, in: query, required: true, description: "topic://, queue://, log:// or exchange:// and a name.", schema: {type: string}}
      responses:
        "200": {description: "The rights.", content: {application/json: {schema: {type: object, properties: {rights: {type: array, items: {enum: [send, receive, manage, purge]}}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/settings:
    get:
      operationId: listSettings
      summary: Give the declarations of what can be set on queues, logs, namespaces, users, bridges and webhooks
      responses:
        "200": {description: "By kind.", content: {application/json: {schema: {type: object, additionalProperties: {type: array, items: {$ref: "#/components/schemas/Declaration"}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/standby:
    get:
      operationId: describeStandby
      summary: Show the standby site as this one knows it; for monitors of the broker
      responses:
        "200": {description: "It has no contact until a standby has called.", content: {application/json: {schema: {type: object, properties: {enabled: {type: boolean}, term: {type: integer}, forcedPromotions: {type: integer}, contact: {type: object, properties: {at: {type: string, format: date-time}, node: {type: integer}, copying: {type: boolean}, lagMessages: {type: integer}}}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/history:
    get:
      operationId: history
      summary: Give past rates and depths; the totals are for monitors
      parameters:
        - {name: span, in: query, description: "How far back, up to 1d. Steps are 10 seconds up to 1h, and 5 minutes beyond.", schema: {type: string, default: 1h}}
        - {name: queue, in: query, description: One queue in place of the totals., schema: {type: string}}
      responses:
        "200": {description: "The sum of what the nodes that serve have recorded.", content: {application/json: {schema: {$ref: "#/components/schemas/History"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/topic-tree:
    get:
      operationId: listTopics
      summary: List one level of the retained topics that the caller may receive, or find some by a part of their name
      parameters:
        - {name: branch, in: query, description: "A branch's name, which ends with /. Without it, the first level.", schema: {type: string}}
        - {$ref: "#/components/parameters/match"}
        - {$ref: "#/components/parameters/after"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200": {description: "One page. A topic comes with its message if that is stored in up to 4 KiB.", content: {application/json: {schema: {type: object, properties: {entries: {type: array, items: {type: object, properties: {name: {type: string}, branch: {type: boolean}, storedBytes: {type: integer}, message: {$ref: "#/components/schemas/Message"}}}}, next: {type: string}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/policies:
    get:
      operationId: listPolicies
      summary: List policies by name; for monitors
      responses:
        "200": {description: "All of them.", content: {application/json: {schema: {type: object, properties: {policies: {type: array, items: {$ref: "#/components/schemas/Policy"}}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/policies/{name}:
    parameters: *name
    put:
      operationId: definePolicy
      summary: Create or replace one of the policies
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Policy"}}}}
      responses:
        "200": {description: "The policy; 201 if it is new.", content: {application/json: {schema: {$ref: "#/components/schemas/Policy"}}}}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: describePolicy
      summary: Describe one of the policies
      responses:
        "200": {description: "The policy.", content: {application/json: {schema: {$ref: "#/components/schemas/Policy"}}}}
        default: {$ref: "#/components/responses/Problem"}
    delete: {operationId: deletePolicy, summary: Delete one of the policies, responses: *done}
  /v1/operator-policies:
    get:
      operationId: listOperatorPolicies
      summary: List operators' policies by name; for monitors
      responses:
        "200": {description: "All of them.", content: {application/json: {schema: {type: object, properties: {policies: {type: array, items: {$ref: "#/components/schemas/Policy"}}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/operator-policies/{name}:
    parameters: *name
    put:
      operationId: defineOperatorPolicy
      summary: Create or replace one of the operators' policies
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Policy"}}}}
      responses:
        "200": {description: "The policy; 201 if it is new.", content: {application/json: {schema: {$ref: "#/components/schemas/Policy"}}}}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: describeOperatorPolicy
      summary: Describe one of the operators' policies
      responses:
        "200": {description: "The policy.", content: {application/json: {schema: {$ref: "#/components/schemas/Policy"}}}}
        default: {$ref: "#/components/responses/Problem"}
    delete: {operationId: deleteOperatorPolicy, summary: Delete one of the operators' policies, responses: *done}
  /v1/queues/{name}/settings:
    parameters: *name
    post: {operationId: changeSettings, summary: "As PATCH, for clients that lack it", requestBody: *queueChanges, responses: *queue}
  /v1/queues/{name}/consumers:
    parameters: *name
    get:
      operationId: reportQueue
      summary: Show a queue's consumers and what holds it up; for monitors
      responses:
        "200": {description: "The hundred that hold most.", content: {application/json: {schema: {$ref: "#/components/schemas/QueueReport"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/explain:
    post:
      operationId: explain
      summary: Say where a message would go, and send nothing; for monitors
      parameters:
        - {name: address, in: query, description: "Where it would be sent.", schema: {type: string}}
        - {name: user, in: query, description: "Who would send it, if not the caller.", schema: {type: string}}
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Message"}}}}
      responses:
        "200": {description: "Receivers, near misses and conversions.", content: {application/json: {schema: {$ref: "#/components/schemas/Explanation"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/trace:
    get:
      operationId: trace
      summary: Follow real messages on every node; for administrators
      parameters:
        - {name: filter, in: query, description: "A topic filter, queue://PATTERN or log://PATTERN.", schema: {type: string, default: "#"}}
        - {$ref: "#/components/parameters/selector"}
        - {name: for, in: query, description: "How long, up to 1h.", schema: {type: string, default: 1m}}
        - {name: limit, in: query, description: The most events., schema: {type: integer, minimum: 1, maximum: 1000000, default: 10000}}
      responses:
        "200":
          description: An event for each step, dropped with the count of those that did not fit, and done at the end.
          content: {text/event-stream: {schema: {$ref: "#/components/schemas/TraceEvent"}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/overview:
    get:
      operationId: overview
      summary: Give the cluster's totals; for monitors
      responses:
        "200": {description: "Counts of messages begin at each node's start.", content: {application/json: {schema: {$ref: "#/components/schemas/Overview"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/flows:
    get:
      operationId: flows
      summary: Give the rates from clients through addresses to clients; for monitors
      responses:
        "200": {description: "Counting goes on for 15 seconds after each call, so the first has none.", content: {application/json: {schema: {type: object, properties: {flows: {type: array, items: {$ref: "#/components/schemas/Flow"}}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/unmatched:
    get:
      operationId: unmatched
      summary: List the addresses on which a message matched nothing; for monitors
      responses:
        "200": {description: "The latest hundred.", content: {application/json: {schema: {type: object, properties: {unmatched: {type: array, items: {$ref: "#/components/schemas/Unmatched"}}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/retained:
    get:
      operationId: retained
      summary: List retained messages by topic
      parameters:
        - {name: filter, in: query, description: "A topic filter.", schema: {type: string, default: "#"}}
        - {$ref: "#/components/parameters/after"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200": {description: "One page, which is empty at the end. A body over 64 KiB is left out.", content: {application/json: {schema: {type: object, properties: {retained: {type: array, items: {$ref: "#/components/schemas/Message"}}, next: {type: string}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/connections:
    get:
      operationId: listConnections
      summary: List the connections of every node; for monitors
      parameters:
        - {$ref: "#/components/parameters/match"}
        - {$ref: "#/components/parameters/limit"}
        - {name: order, in: query, description: "The oldest first, or those that hold most memory.", schema: {enum: [age, memory], default: age}}
      responses:
        "200": {description: "The first that match, and each node's memory budget.", content: {application/json: {schema: {type: object, properties: {connections: {type: array, items: {$ref: "#/components/schemas/Connection"}}, total: {type: integer}, memory: {type: array, items: {$ref: "#/components/schemas/MemoryUse"}}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/connections/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    delete: {operationId: closeConnection, summary: Close a connection; for administrators, responses: *done}
  /v1/disconnects:
    get:
      operationId: disconnects
      summary: List the latest disconnects with their reasons; for monitors
      responses:
        "200": {description: "The latest first.", content: {application/json: {schema: {type: object, properties: {disconnects: {type: array, items: {$ref: "#/components/schemas/Disconnect"}}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/listeners:
    get:
      operationId: listeners
      summary: Give this node's listeners
      responses:
        "200": {description: "HOST:PORT by name.", content: {application/json: {schema: {type: object, properties: {node: {type: integer}, listeners: {type: object, additionalProperties: {type: string}}}}}}}
        default: {$ref: "#/components/responses/Problem"}

  /v1/transactions:
    get:
      operationId: listPrepared
      summary: List the transaction branches that are prepared and not resolved
      responses:
        "200":
          description: Their ids.
          content: {application/json: {schema: {type: object, properties: {prepared: {type: array, items: {type: string}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/transactions/{branch}/commit:
    parameters: &branch [{name: branch, in: path, required: true, schema: {type: string}}]
    post: {operationId: commit, summary: Commit a prepared branch, responses: *done}
  /v1/transactions/{branch}/rollback:
    parameters: *branch
    post: {operationId: rollback, summary: Roll back a prepared branch, responses: *done}

  /v1/replies/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get:
      operationId: fetchReply
      summary: Read the reply to a request that was sent with reply=async
      parameters: [{name: wait, in: query, description: How long to wait for it., schema: {type: string, default: 0s}}]
      responses:
        "200": {description: "The reply's body, with its envelope in headers. It stays until it is deleted."}
        "202": {description: None has come yet.}
        default: {$ref: "#/components/responses/Problem"}
    delete: {operationId: deleteReply, summary: Forget a request and its reply, responses: *done}

  /v1/bridges:
    get:
      operationId: listBridges
      summary: List bridges; only for administrators
      responses:
        "200":
          description: All of them, by name.
          content: {application/json: {schema: {type: object, properties: {bridges: {type: array, items: {$ref: "#/components/schemas/Bridge"}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/bridges/{name}:
    parameters: *name
    put:
      operationId: defineBridge
      summary: Create a bridge or replace it whole
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Bridge"}}}}
      responses: &bridge
        "2XX":
          description: The bridge. The status is 201 if it is new.
          content: {application/json: {schema: {$ref: "#/components/schemas/Bridge"}}}
        default: {$ref: "#/components/responses/Problem"}
    get: {operationId: describeBridge, summary: Describe a bridge, responses: *bridge}
    delete: {operationId: deleteBridge, summary: Delete a bridge, responses: *done}

  /v1/webhooks:
    get:
      operationId: listWebhooks
      summary: List webhooks; only for administrators
      responses:
        "200":
          description: All of them, by name.
          content: {application/json: {schema: {type: object, properties: {webhooks: {type: array, items: {$ref: "#/components/schemas/Webhook"}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/webhooks/{name}:
    parameters: *name
    put:
      operationId: defineWebhook
      summary: Create a webhook or replace it whole
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Webhook"}}}}
      responses: &webhook
        "2XX":
          description: The webhook. The status is 201 if it is new.
          content: {application/json: {schema: {$ref: "#/components/schemas/Webhook"}}}
        default: {$ref: "#/components/responses/Problem"}
    get: {operationId: describeWebhook, summary: Describe a webhook, responses: *webhook}
    delete: {operationId: deleteWebhook, summary: Delete a webhook, responses: *done}

  /v1/schemas:
    get:
      operationId: listSchemas
      summary: List schemas; only for administrators
      responses:
        "200":
          description: All of them, by name.
          content: {application/json: {schema: {type: object, properties: {schemas: {type: array, items: {$ref: "#/components/schemas/Schema"}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/schemas/{name}:
    parameters: *name
    put:
      operationId: defineSchema
      summary: Create a schema or replace it whole
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Schema"}}}}
      responses: &schema
        "2XX":
          description: The schema. The status is 201 if it is new.
          content: {application/json: {schema: {$ref: "#/components/schemas/Schema"}}}
        default: {$ref: "#/components/responses/Problem"}
    get: {operationId: describeSchema, summary: Describe a schema, responses: *schema}
    delete: {operationId: deleteSchema, summary: Delete a schema, responses: *done}

  /health/live:
    get:
      operationId: live
      summary: Whether the process answers
      security: []
      responses:
        "200":
          description: It is.
          content: {application/json: {schema: {type: object, properties: {status: {type: string}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /health/ready:
    get:
      operationId: ready
      summary: Whether the node serves, and how each shard stood a second ago; 503 if it does not serve
      security: []
      responses:
        "200":
          description: It serves every shard that has a leader.
          content:
            application/json:
              schema:
                type: object
                properties:
                  status: {type: string}
                  failuresTolerated: {$ref: "#/components/schemas/FailuresTolerated"}
                  shards: {$ref: "#/components/schemas/Shards"}
        default: {$ref: "#/components/responses/Problem"}
  /openapi.json:
    get:
      operationId: describeApi
      summary: This document
      security: []
      responses:
        "200": {description: OpenAPI 3.1., content: {application/json: {}}}

components:
  securitySchemes:
    basic: {type: http, scheme: basic}
    bearer: {type: http, scheme: bearer, bearerFormat: JWT}
  parameters:
    name: {name: name, in: path, required: true, schema: {type: string}}
    after: {name: after, in: query, description: The next of the page before., schema: {type: string}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    match: {name: match, in: query, description: "Only those that hold this text, in any case.", schema: {type: string}}
    selector: {name: selector, in: query, description: A JMS selector., schema: {type: string}}
    from: {name: from, in: query, description: "earliest, latest, an offset, an ISO time, or a duration back from now.", schema: {type: string}}
    cursor: {name: cursor, in: query, description: The cursor of a page or the id of an event., schema: {type: string}}
    partition: {name: partition, in: query, description: Read only this one., schema: {type: integer, minimum: 0}}
    topic: {name: topic, in: query, description: Only records that were published on a topic that matches this filter., schema: {type: string}}
  requestBodies:
    Send:
      description: A raw body, whose properties are headers named Crossdock-Property-NAME, or the JSON form.
      content:
        application/vnd.crossdock+json:
          schema:
            oneOf:
              - $ref: "#/components/schemas/Message"
              - {type: array, maxItems: 10000, items: {$ref: "#/components/schemas/Message"}}
        "*/*": {}
  responses:
    Queue: {description: The queue; 201 if it is new., content: {application/json: {schema: {$ref: "#/components/schemas/Queue"}}}}
    Log: {description: The log; 201 if it is new., content: {application/json: {schema: {$ref: "#/components/schemas/Log"}}}}
    Problem:
      description: A refusal. 429 and 503 come with Retry-After.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
  schemas:
    Picked:
      type: object
      properties:
        ids: {type: array, maxItems: 1000, description: As browsing shows them., items: {type: string}}
        to: {type: string, description: "A queue for move. For resend an address, if not where each was first sent."}
    Declaration:
      type: object
      properties:
        key: {type: string}
        type: {enum: [flag, number, size, duration, text, secret, list]}
        default: {type: string}
        help: {type: string}
        choices: {type: array, description: Empty unless it takes only these., items: {type: string}}
    History:
      type: object
      properties:
        stepMillis: {type: integer}
        lastAt: {type: string, format: date-time, description: The time of each series' last value.}
        completeAt: {type: string, format: date-time, description: Earlier values lack a node's share.}
        series:
          type: array
          description: A figure that was zero throughout is left out.
          items:
            type: object
            properties:
              figure: {enum: [received, delivered, ready, in-flight, delayed]}
              protocol: {type: string}
              values: {type: array, description: The mean of each step. The first two figures are in messages a second., items: {type: number}}
    Policy:
      type: object
      required: [pattern, definition]
      properties:
        name: {type: string, readOnly: true}
        pattern: {type: string, description: A regular expression over names.}
        apply-to: {enum: [all, queues, classic_queues, quorum_queues, streams, exchanges]}
        priority: {type: integer}
        definition: {type: object, description: "RabbitMQ's keys, such as max-length."}
    Party:
      type: object
      properties:
        connection: {type: string, description: Empty for the broker's own work.}
        node: {type: integer}
        protocol: {type: string}
        name: {type: string}
        user: {type: string}
        remoteAddress: {type: string}
    Connection:
      type: object
      properties:
        client: {$ref: "#/components/schemas/Party"}
        connectedAt: {type: string, format: date-time}
        tls: {type: boolean}
        subscriptions: {type: integer}
        unsentBytes: {type: integer}
        blocked: {type: boolean}
        memoryBytes: {type: integer}
        waitsForMemory: {type: boolean}
    MemoryUse:
      type: object
      properties:
        node: {type: integer}
        part: {enum: [input, output, transactions, deliveries, windows, bridges, definitions, logins]}
        usedBytes: {type: integer}
        limitBytes: {type: integer}
        waiting: {type: integer}
    Disconnect:
      type: object
      properties:
        at: {type: string, format: date-time}
        client: {$ref: "#/components/schemas/Party"}
        cause: {enum: [client, stopping, revoked, limit, memory, idle, no_login, refused]}
        reason: {type: string}
    Unmatched:
      type: object
      properties:
        address: {type: string}
        count: {type: integer}
        lastAt: {type: string, format: date-time}
        client: {$ref: "#/components/schemas/Party"}
    Flow:
      type: object
      properties:
        kind: {enum: [send, route, deliver]}
        from: {type: string}
        to: {type: string}
        protocol: {type: string}
        rate: {type: number}
    Depth:
      type: object
      properties:
        name: {type: string}
        ready: {type: integer}
        inFlight: {type: integer}
        delayed: {type: integer}
        consumers: {type: integer}
    ProtocolTotals:
      type: object
      properties:
        name: {type: string}
        connections: {type: integer}
        received: {type: integer}
        delivered: {type: integer}
        unmatched: {type: integer}
    Overview:
      type: object
      properties:
        at: {type: string, format: date-time}
        nodes: {type: integer}
        protocols: {type: array, items: {$ref: "#/components/schemas/ProtocolTotals"}}
        queued: {$ref: "#/components/schemas/Depth"}
        queues: {type: integer}
        logs: {type: integer}
        deepest: {type: array, items: {$ref: "#/components/schemas/Depth"}}
    Consumer:
      type: object
      properties:
        client: {$ref: "#/components/schemas/Party"}
        state: {enum: [ready, no-credit, socket-full, standby, detached, holds-too-many]}
        credit: {type: integer}
        selector: {type: string}
        priority: {type: integer}
        unsettled: {type: integer}
        oldestUnsettled: {type: object, properties: {id: {type: string}, ageMillis: {type: integer}, failures: {type: integer}, inTransaction: {type: boolean}}}
        heldKeys: {type: array, items: {type: object, properties: {key: {type: string}, waiting: {type: integer}}}}
    QueueReport:
      type: object
      properties:
        findings: {type: array, items: {type: string}}
        consumers: {type: array, items: {$ref: "#/components/schemas/Consumer"}}
        omittedConsumers: {type: integer}
    Target:
      type: object
      properties:
        address: {type: string}
        client: {$ref: "#/components/schemas/Party"}
        via: {type: string}
        warning: {type: string}
    NearMiss:
      type: object
      properties:
        address: {type: string}
        client: {$ref: "#/components/schemas/Party"}
        via: {type: string}
        obstacle: {enum: [filter, selector, permission, schema, name]}
        why: {type: string}
        suggestion: {type: string}
        distance: {type: integer}
    View:
      type: object
      properties:
        protocol: {type: string}
        fields: {type: object}
        dropped: {type: array, items: {type: string}}
        refusal: {type: string}
    Explanation:
      type: object
      properties:
        address: {type: string}
        refusal: {type: string}
        targets: {type: array, items: {$ref: "#/components/schemas/Target"}}
        omittedTargets: {type: integer}
        nearMisses: {type: array, items: {$ref: "#/components/schemas/NearMiss"}}
        notes: {type: array, items: {type: string}}
        routedAs: {type: string, description: "The topic, queue or log that an exchange's key names."}
        views: {type: array, items: {$ref: "#/components/schemas/View"}}
    TraceEvent:
      type: object
      properties:
        at: {type: string, format: date-time}
        node: {type: integer}
        step: {enum: [accepted, refused, routed, unmatched, stored, delivered, settled, retried, expired, dead-lettered, dropped]}
        message: {type: object, properties: {tag: {type: string}, address: {type: string}, sizeBytes: {type: integer}, preview: {type: string}, traceparent: {type: string}}}
        place: {type: string}
        client: {$ref: "#/components/schemas/Party"}
        detail: {type: string}
    Bridge:
      type: object
      properties:
        name: {type: string, readOnly: true}
        url: {type: string}
        direction: {enum: [out, in]}
        local: {type: string}
        remote: {type: string}
        selector: {type: string}
        user: {type: string}
        password: {type: string, writeOnly: true}
        trust: {type: string}
        window: {type: [integer, string]}
        dropUnmatched: {type: [boolean, string]}
        skipGapAt: {type: [integer, string]}
        mirror: {type: [boolean, string]}
        paused: {type: [boolean, string]}
        options: {type: object, writeOnly: true, additionalProperties: {type: string}}
        secrets: {type: array, description: The secret fields that are set. In a PUT with the same url they keep their values., items: {type: string}}
        status: {$ref: "#/components/schemas/JobStatus"}
    Webhook:
      type: object
      properties:
        name: {type: string, readOnly: true}
        queue: {type: string}
        url: {type: string}
        secret: {type: string, writeOnly: true}
        concurrency: {type: [integer, string]}
        timeout: {type: string}
        backoff: {type: string}
        maxBackoff: {type: string}
        trust: {type: string}
        paused: {type: [boolean, string]}
        headers: {type: object, writeOnly: true, additionalProperties: {type: string}}
        secrets: {type: array, description: The secret fields that are set. In a PUT with the same url they keep their values., items: {type: string}}
        status: {$ref: "#/components/schemas/JobStatus"}
    Schema:
      type: object
      properties:
        name: {type: string, readOnly: true}
        address: {type: string}
        schema: {type: [object, boolean]}
        onFailure: {enum: [refuse, dead-letter]}
        deadLetterQueue: {type: string}
    JobStatus:
      type: object
      readOnly: true
      properties:
        state: {enum: [starting, running, blocked, retrying, halted, idle]}
        source: {type: string, description: The queue that holds its backlog.}
        node: {type: integer}
        lastError: {type: string}
        lastErrorAt: {type: string, format: date-time}
      additionalProperties: {type: integer, description: A count since it was defined or its node took it over.}
    User:
      type: object
      properties:
        name: {type: string, readOnly: true}
        roles: {type: array, items: {type: string}}
        namespace: {description: "Its own namespace, where its roles hold. Without the field it stays where it is.", type: string}
        namespaces: {description: Its roles in other namespaces., type: object, additionalProperties: {type: array, items: {type: string}}}
        password: {description: Without it or passwordHash the user keeps the one it has., type: string, writeOnly: true}
        passwordHash: {description: What crossdock user hash prints., type: string, writeOnly: true}
        feeds: {description: What would stop filling if it were deleted. Lists leave it out., type: array, readOnly: true, items: {type: string}}
        maxConnections: {type: integer}
        maxSubscriptions: {type: integer}
        maxDestinations: {type: integer}
        maxRate: {description: Messages each second., type: integer}
        tags: {description: "Labels, with commas. They grant nothing.", type: string}
        source: &source {type: string, enum: [api, file, settings], readOnly: true}
        hasPassword: {type: boolean, readOnly: true}
        connections: {description: On this node., type: integer, readOnly: true}
    Namespace:
      type: object
      properties:
        name: {type: string, readOnly: true}
        description: {type: string}
        defaultQueueType: {description: For AMQP 0-9-1 declares without x-queue-type., type: string, enum: [classic, quorum, stream]}
        maxDisk: {description: A size; 0 is the broker's default., type: [string, integer]}
        maxMemory: {description: A size on each node; 0 is the broker's default., type: [string, integer]}
        maxConnections: {type: integer}
        maxDestinations: {type: integer}
        maxRate: {description: Messages each second., type: integer}
        status:
          type: object
          readOnly: true
          properties:
            queues: {type: integer}
            logs: {type: integer}
            connections: {description: On this node., type: integer}
            diskBytes: {type: integer}
            diskLimitBytes: {description: The quota in force; 0 is none., type: integer}
            memoryBytes: {description: On this node., type: integer}
            memoryLimitBytes: {type: integer}
    Share:
      type: object
      required: [from, address, to]
      properties:
        name: {type: string, readOnly: true}
        from: {description: The namespace that has the address., type: string}
        address: {description: "topic://FILTER, queue://NAME or log://NAME.", type: string}
        to: {description: The namespace that gets it., type: string}
        as: {description: Its address there. By default it is the same., type: string}
        rights: {description: Only for a queue or a log., type: array, items: {type: string, enum: [send, receive]}}
    Exchange:
      type: object
      properties:
        name: {type: string, readOnly: true}
        type: {type: string, enum: [direct, fanout, topic, headers, x-consistent-hash, x-delayed-message]}
        internal: {description: Only other exchanges may send to it., type: boolean}
        autoDelete: {description: It goes with its last binding., type: boolean}
        arguments: {description: "As in AMQP 0-9-1, such as alternate-exchange. Lists leave them out.", type: object}
        alternate: {type: string, readOnly: true}
        mount: {description: The topic at which it is mounted., type: string, readOnly: true}
        bindingCount: {description: Only in a list., type: integer, readOnly: true}
        bindings: {description: Lists leave them out., type: array, readOnly: true, items: {$ref: "#/components/schemas/Binding"}}
    Binding:
      type: object
      required: [to]
      properties:
        id: {type: string, readOnly: true}
        to: {description: "queue://NAME, log://NAME or exchange://NAME", type: string}
        key: {description: "The routing key, a pattern for it, or a weight.", type: string}
        arguments: {description: "For a headers exchange, the wanted headers and x-match.", type: object, writeOnly: true}
        headers: {type: object, readOnly: true}
        match: {type: string, enum: [all, any], readOnly: true}
    Role:
      type: object
      properties:
        name: {type: string, readOnly: true}
        send: &patterns {description: "Patterns such as topic://devices/${user}/# or queue://orders.*", type: array, items: {type: string}}
        receive: *patterns
        manage: *patterns
        configure: &expression {description: "A regular expression over names, as in RabbitMQ's permissions.", type: string}
        write: *expression
        read: *expression
        routingKeys:
          description: By exchange, expressions for the keys of publishes and of bindings.
          type: object
          additionalProperties: {type: object, properties: {write: {type: string}, read: {type: string}}}
        deny: {description: "Rules such as receive topic://payroll/#, which outweigh every grant. Left out if there are none.", type: array, items: {type: string}}
        source: *source
    Definitions: {type: object, additionalProperties: {type: object, additionalProperties: {type: object}}}
    Group:
      type: object
      properties:
        name: {type: string}
        kind: {description: "shared, or the protocol whose readers own whole partitions.", type: string}
        lag: {description: Records that it has not reached or not settled., type: integer}
        unsettled: {type: integer}
        readers: {type: integer}
        mayChange: {description: Whether the caller may rewind or delete it., type: boolean}
        nextOffsets: {description: "By partition, the first record that it has not taken.", type: object, additionalProperties: {type: integer}}
    Problem:
      type: object
      required: [title, status, reason, detail]
      properties:
        title: {type: string}
        status: {type: integer}
        reason: {type: string, description: A stable code such as not-found.}
        detail: {type: string}
        moved: {type: integer, description: How many a move or a redrive had moved all the same.}
        resent: {type: integer, description: The same for a resend.}
        results: {type: array, description: The result or the problem of each item of a batch., items: {type: object}}
        failuresTolerated: {$ref: "#/components/schemas/FailuresTolerated"}
        shards: {$ref: "#/components/schemas/Shards"}
    FailuresTolerated: {type: integer, description: How many more nodes may fail while a majority remains.}
    Shards:
      type: array
      description: The definitions and then each shard, as this node sees them. A node that does not serve adds them to its 503.
      items:
        type: object
        properties:
          name: {type: string}
          leader: {type: integer, description: Zero while there is none.}
          majority: {type: boolean, description: Whether enough of its replicas answer to elect a leader.}
          failuresTolerated: {$ref: "#/components/schemas/FailuresTolerated"}
          moving: {type: boolean}
          replicas:
            type: array
            items:
              type: object
              properties:
                node: {type: integer}
                state: {enum: [caught-up, behind, copying, unreachable]}
                lag: {type: integer, description: In batches; -1 if it is copying or unreachable.}
                votes: {type: boolean, description: False before a move has added it or after one has dropped it.}
    Outcome: {type: string, enum: [ack, release, fail, reject]}
    Sent:
      type: object
      required: [routed, duplicate]
      properties:
        routed: {type: boolean, description: Whether any subscriber or queue or log took it.}
        duplicate: {type: boolean, description: Whether a queue had seen its id.}
        partition: {type: integer}
        offset: {type: integer, format: int64}
    Messages: {type: array, items: {$ref: "#/components/schemas/Message"}}
    Message:
      type: object
      additionalProperties: false
      properties:
        body: {description: Text. In a send any other JSON value stands for its own text. Left out if there is no body.}
        bodyBase64: {type: string, contentEncoding: base64}
        contentType: {type: string}
        properties: {type: object}
        propertyTypes:
          type: object
          description: The types of those properties whose JSON does not tell.
          additionalProperties:
            enum: [string, untyped, boolean, byte, short, int, long, float, double, decimal, char, bytes, uuid, timestamp, repeated]
        key: {type: string}
        keyBase64: {type: string, contentEncoding: base64}
        messageId: {type: [string, integer]}
        messageIdType: &idType {enum: [string, long, uuid, bytes]}
        correlationId: {type: [string, integer]}
        correlationIdType: *idType
        idempotencyKey: {type: string, writeOnly: true}
        replyTo: {type: string}
        type: {type: string}
        priority: {type: integer, minimum: 0, maximum: 255, default: 4}
        timestamp: {type: string, format: date-time}
        ttl: {type: string, writeOnly: true}
        expiresAt: {type: string, format: date-time}
        delay: {type: string, writeOnly: true}
        deliverAt: {type: string, format: date-time}
        retain: {type: boolean, writeOnly: true}
        address: {type: string, readOnly: true, description: Where it was sent.}
        retained: {type: boolean, readOnly: true, description: It was published before the subscription began.}
        receipt: {type: string, readOnly: true}
        id: {type: string, readOnly: true, description: Its place in a browse.}
        failures: {type: integer, readOnly: true}
        redelivered: {type: boolean, readOnly: true}
        inFlight: {type: boolean, readOnly: true}
        partition: {type: integer, readOnly: true}
        offset: {type: integer, format: int64, readOnly: true}
        unreadable: {type: string, readOnly: true, description: Why the sender's bytes cannot be decoded.}
    Topics:
      type: array
      description: The topic filters that it subscribes to.
      items:
        oneOf:
          - type: string
          - {type: object, required: [filter], properties: {filter: {type: string}, selector: {type: string}}}
    Queue:
      type: object
      allOf: [{$ref: "#/components/schemas/QueueSettings"}]
      properties:
        name: {type: string, readOnly: true}
        topics: {$ref: "#/components/schemas/Topics"}
        kind: {enum: [ordinary, subscription, temporary], readOnly: true}
        status:
          type: object
          readOnly: true
          description: The counts of expired, dropped and dead-lettered messages begin when the queue is made.
          properties:
            messages: {type: integer}
            ready: {type: integer}
            inFlight: {type: integer}
            delayed: {type: integer}
            sizeBytes: {type: integer}
            oldestAgeMillis: {type: integer}
            consumers: {type: integer}
            expired: {type: integer}
            dropped: {type: integer}
            deadLettered: {type: integer}
            arrivalRate: {type: number, description: "Messages a second, over the last five seconds or since it was last used or read."}
            deliveryRate: {type: number}
            shard: {type: integer, description: The shard that holds it.}
    Log:
      type: object
      allOf: [{$ref: "#/components/schemas/LogSettings"}]
      properties:
        name: {type: string, readOnly: true}
        topics: {$ref: "#/components/schemas/Topics"}
        status:
          type: object
          readOnly: true
          properties:
            partitions:
              type: array
              items:
                type: object
                properties:
                  partition: {type: integer}
                  startOffset: {type: integer}
                  endOffset: {type: integer, description: The offset that the next record gets.}
                  sizeBytes: {type: integer}
                  localBytes: {type: integer, description: Those that are on the nodes. The rest is only in the object store.}
