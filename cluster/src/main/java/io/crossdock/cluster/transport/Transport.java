package io.crossdock.cluster.transport;

import io.crossdock.api.Loop;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.function.Function;

/**
 * How a node reaches the others. {@link Network} implements it with Netty, and a simulation with queues. All
 * connections of one purpose live on one loop: they are dialled, used and heard there.
 */
public interface Transport {
    /** What a connection is for. */
    enum Purpose {
        PROBE,
        CONTROL,
        CHANNEL,
        COPY,
        BACKUP,
        RAFT,
        HAZELCAST
    }

    /** Why a dial failed, if the node's host or proxy answered that the node is not there. Silence is any other failure. */
    final class NotThere extends IOException {
        private static final long serialVersionUID = 1;

        public NotThere(String why) {
            super(why);
        }
    }

    /** This node's id, or zero until it is a member. Any thread may ask. */
    int node();

    Loop loop(Purpose purpose);

    /** Fails with an IOException, and the listener then hears nothing. Otherwise it completes before the first frame. */
    Future<PeerConnection> dial(int node, Purpose purpose, int timeoutMillis, PeerConnection.Listener listener);

    /** Gives each later connection of that purpose to the service. Any thread may call it. */
    void serve(Purpose purpose, Function<PeerConnection, PeerConnection.Listener> service);
}
