// The documents of the REST API that the console reads. /openapi.json describes them.

/**
 * @typedef {{connection: string, node: number, protocol: string, name: string, user: string, remoteAddress: string}} Party
 * @typedef {string | {filter: string, selector: string}} Subscription
 * @typedef {{ready: number, inFlight: number, delayed: number, consumers: number}} Depth
 * @typedef {Depth & {messages: number, sizeBytes: number, oldestAgeMillis: number, expired: number, dropped: number,
 *   deadLettered: number, arrivalRate: number, deliveryRate: number, shard: number}} QueueStatus
 * @typedef {{name: string, kind: string, paused: boolean, topics: Subscription[], status: QueueStatus}} Queue
 * @typedef {{partition: number, startOffset: number, endOffset: number, sizeBytes: number, localBytes: number}} Partition
 * @typedef {{name: string, partitions: number, mirror: string, topics: Subscription[], status: {partitions: Partition[]}}} Log
 * @typedef {{name: string, kind: string, lag: number, unsettled: number, readers: number, mayChange: boolean}} Group
 * @typedef {{address: string, body?: string, bodyBase64?: string, unreadable?: string, key?: string, timestamp?: string,
 *   keyBase64?: string, properties?: Record<string, unknown>, propertyTypes?: Record<string, string>,
 *   partition?: number, offset?: number}} Message
 * @typedef {Message & {id: string, failures: number, inFlight: boolean}} QueuedMessage
 * @typedef {{client?: Party, state: string, credit: number, selector?: string, unsettled: number,
 *   oldestUnsettled?: {id: string, ageMillis: number}, heldKeys: {key: string, waiting: number}[]}} Consumer
 * @typedef {{findings: string[], consumers: Consumer[], omittedConsumers: number}} QueueReport
 * @typedef {{name: string, connections: number, received: number, delivered: number, unmatched: number}} Protocol
 * @typedef {{at: string, nodes: number, protocols: Protocol[], queued: Depth, queues: number, logs: number,
 *   deepest: (Depth & {name: string})[]}} Overview
 * @typedef {{kind: "send" | "route" | "deliver", from: string, to: string, protocol: string, rate: number}} Flow
 * @typedef {{address: string, count: number, lastAt: string, client: Party}} Unmatched
 * @typedef {{client: Party, connectedAt: string, tls: boolean, subscriptions: number, unsentBytes: number,
 *   blocked: boolean, memoryBytes: number, waitsForMemory: boolean}} Connection
 * @typedef {{node: number, part: string, usedBytes: number, limitBytes: number, waiting: number}} MemoryUse
 * @typedef {{at: string, client: Party, cause: string, reason: string}} Disconnect
 * @typedef {{address?: string, client?: Party, via?: string}} Receiver
 * @typedef {{address: string, refusal?: string, notes: string[], omittedTargets: number,
 *   targets: (Receiver & {warning?: string})[], nearMisses: (Receiver & {obstacle: string, why: string, suggestion?: string})[],
 *   views: {protocol: string, fields: Record<string, unknown>, dropped: string[], refusal?: string}[]}} Explanation
 * @typedef {{at: string, node: number, step: string, place?: string, client?: Party, detail: string,
 *   message?: {tag: string, address: string, preview?: string, traceparent?: string}}} TraceEvent
 * @typedef {{name: string, leader: number, majority: boolean, failuresTolerated: number, moving: boolean,
 *   replicas: {node: number, state: string, lag: number, votes: boolean}[]}} Shard
 * @typedef {{name: string, self: number, replicas: number, failuresTolerated: number, survivesZoneLoss: boolean,
 *   nodes: {id: number, address: string, zone: string, replicas: number, state: string, wish: string, http: string,
 *   role: string}[],
 *   shards: Shard[]}} Cluster
 * @typedef {Record<string, string> & {name: string, status: Record<string, string | number>}} Job
 * @typedef {{name: string, roles: string[], namespace?: string, namespaces?: Record<string, string[]>, source: string,
 *   hasPassword: boolean, connections: number}} User
 * @typedef {{name: string, send: string[], receive: string[], manage: string[], deny?: string[], source: string,
 *   configure?: string, write?: string, read?: string}} Role
 * @typedef {{user: string, roles: string[], loginsRequired: boolean, namespace: string, namespaces: string[],
 *   administersBroker: boolean, may: Ability[]}} Self
 * @typedef {"monitor" | "administer" | "monitor-broker" | "administer-broker" | "send" | "receive-topics" |
 *   "create-queues" | "create-logs" | "create-exchanges"} Ability
 * @typedef {"send" | "receive" | "manage" | "purge"} Right
 * @typedef {{key: string, type: string, default: string, help: string, choices: string[]}} Declaration
 * @typedef {{stepMillis: number, lastAt: string, completeAt: string,
 *   series: {figure: string, protocol: string, values: number[]}[]}} History
 * @typedef {{name: string, branch: boolean, storedBytes?: number, message?: Message}} TopicEntry
 * @typedef {{name: string, pattern: string, "apply-to": string, priority: number, definition: Record<string, unknown>}} Policy
 * @typedef {{shards: number, slots: number[], done: boolean, slotsLeft: number, queuesLeft: number, copiedBytes: number,
 *   problem: string}} Spread
 * @typedef {{name: string, objects: number, storedBytes: number, waitingBytes: number, problem: string}} StoredShard
 * @typedef {{enabled: boolean, term: number, forcedPromotions: number,
 *   contact?: {at: string, node: number, copying: boolean, lagMessages: number}}} Standby
 * @typedef {Record<string, string> & {name: string, status: Record<string, number>}} Namespace
 * @typedef {{id: string, to: string, key: string, headers?: Record<string, unknown>, match?: string}} Binding
 * @typedef {{name: string, type: string, internal: boolean, autoDelete: boolean, alternate?: string, mount?: string,
 *   arguments?: Record<string, unknown>, bindingCount?: number, bindings?: Binding[]}} Exchange
 * @typedef {{name: string, from: string, address: string, to: string, as: string, rights?: string[]}} Share
 */

export {};
