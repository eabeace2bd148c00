package io.crossdock.core.broker.net;

import io.crossdock.api.admin.Disconnect;
import java.util.ArrayDeque;
import java.util.List;
import java.util.stream.Stream;

/** A node's latest disconnects. Those by clients are kept apart, so that they never push out one by the broker. */
public final class Disconnects {
    private static final int MAX_OF_EACH = 100;

    private final ArrayDeque<Disconnect> byClient = new ArrayDeque<>();
    private final ArrayDeque<Disconnect> byBroker = new ArrayDeque<>();

    public synchronized void add(Disconnect disconnect, boolean clientChose) {
        ArrayDeque<Disconnect> kept = clientChose ? byClient : byBroker;
        kept.addFirst(disconnect);
        if (kept.size() > MAX_OF_EACH) {
            kept.removeLast();
        }
    }

    public synchronized List<Disconnect> list() {
        return Stream.concat(byClient.stream(), byBroker.stream()).toList();
    }
}
