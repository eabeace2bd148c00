package io.crossdock.core.session;

import io.crossdock.api.Loop;
import io.vertx.core.Future;

/**
 * A question about what each node knows by itself, for every node that serves. It carries only data, and so does its
 * answer. Permissions have been checked.
 */
public sealed interface Inquiry<T> {
    /** On any loop of the node. */
    Future<T> run(Node node, Loop loop);

    /** Answers whether the node can serve. */
    record Health() implements Inquiry<Boolean> {
        @Override
        public Future<Boolean> run(Node node, Loop loop) {
            return Future.succeededFuture(node.isWorking());
        }
    }
}
