package io.crossdock.core.broker.diagnostics;

import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.admin.ConnectionStatus;
import io.crossdock.api.admin.Disconnect;
import io.crossdock.api.admin.Explanation;
import io.crossdock.api.admin.Flow;
import io.crossdock.api.admin.History;
import io.crossdock.api.admin.Overview;
import io.crossdock.api.admin.Party;
import io.crossdock.api.admin.TraceEvent;
import io.crossdock.api.admin.Unmatched;
import io.crossdock.core.engine.trace.TraceScope;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A question about what each node knows by itself, for every node that serves. It carries only data, and so does its
 * answer. Permissions have been checked.
 */
public sealed interface NodeQuery<T> {
    /** Takes a query to every node. Any loop may call it, and gets its answer there. */
    interface Broadcast {
        /** The answers by node id. A node that goes before it answers is left out. */
        <T> Future<Map<Integer, T>> askEveryNode(Loop from, NodeQuery<T> query);
    }

    /** On any loop of the node. */
    Future<T> run(LocalState node, Loop loop);

    record StartTrace(long id, String filter, @Nullable String selector) implements NodeQuery<Boolean> {
        @Override
        public Future<Boolean> run(LocalState node, Loop loop) {
            node.watch().startTrace(loop, id, new TraceScope(filter, selector));
            return Future.succeededFuture(true);
        }
    }

    record DrainTrace(long id) implements NodeQuery<TraceEvent.Batch> {
        @Override
        public Future<TraceEvent.Batch> run(LocalState node, Loop loop) {
            return Future.succeededFuture(node.watch().drainTrace(loop, id));
        }
    }

    record StopTrace(long id) implements NodeQuery<Boolean> {
        @Override
        public Future<Boolean> run(LocalState node, Loop loop) {
            node.watch().stopTrace(id);
            return Future.succeededFuture(true);
        }
    }

    /** The live subscribers that would get a message on a topic, and those that nearly would. */
    record Subscribers(Message message) implements NodeQuery<Explanation> {
        @Override
        public Future<Explanation> run(LocalState node, Loop loop) {
            return node.subscribers(loop, message);
        }
    }

    /** Finds the clients of those consumers that are attached from this node. */
    record Consumers(Set<Long> ids) implements NodeQuery<Map<Long, Party>> {
        @Override
        public Future<Map<Long, Party>> run(LocalState node, Loop loop) {
            return node.consumers(loop, ids);
        }
    }

    record Totals() implements NodeQuery<List<Overview.Protocol>> {
        @Override
        public Future<List<Overview.Protocol>> run(LocalState node, Loop loop) {
            return node.connections().totals(loop);
        }
    }

    record Connections(String match, int limit, ConnectionStatus.Order order)
            implements NodeQuery<ConnectionStatus.Page> {
        @Override
        public Future<ConnectionStatus.Page> run(LocalState node, Loop loop) {
            return node.connections().list(loop, match, order, limit);
        }
    }

    /** Answers whether the connection was here. */
    record Close(String connection, String reason) implements NodeQuery<Boolean> {
        @Override
        public Future<Boolean> run(LocalState node, Loop loop) {
            return node.connections().close(loop, connection, reason);
        }
    }

    record RecentDisconnects() implements NodeQuery<List<Disconnect>> {
        @Override
        public Future<List<Disconnect>> run(LocalState node, Loop loop) {
            return Future.succeededFuture(node.disconnects().list());
        }
    }

    record RecentFlows() implements NodeQuery<List<Flow>> {
        @Override
        public Future<List<Flow>> run(LocalState node, Loop loop) {
            return node.watch().flows(loop);
        }
    }

    record RecentUnmatched() implements NodeQuery<List<Unmatched>> {
        @Override
        public Future<List<Unmatched>> run(LocalState node, Loop loop) {
            return node.unmatched(loop);
        }
    }

    /** So many steps of a queue's past, or with an empty name of the totals, up to the step of this number. */
    record Past(String queue, long stepMillis, long lastStep, int count) implements NodeQuery<History> {
        @Override
        public Future<History> run(LocalState node, Loop loop) {
            return Future.succeededFuture(node.timeline().read(this, loop.nowMillis()));
        }
    }
}
