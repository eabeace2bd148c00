package io.crossdock.core.session;

import io.crossdock.api.Loop;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** The arbiter itself. The first in a name's line holds it, and whoever has another behind it is told to go. */
public final class Claims implements Arbiter {
    private final Map<String, ArrayDeque<Bid>> lines = new HashMap<>();

    @Override
    public synchronized void join(Bid bid) {
        ArrayDeque<Bid> line = lines.computeIfAbsent(bid.name(), unused -> new ArrayDeque<>(1));
        if (!line.isEmpty() && !bid.takesOver()) {
            bid.refused(new Refusal(Reason.CONFLICT, Text.quote(bid.name()) + " is in use by another connection"));
            return;
        }
        line.add(bid);
        if (line.size() == 1) {
            bid.granted();
        } else if (line.size() == 2) {
            line.element().displaced();
        }
    }

    @Override
    public synchronized void leave(Bid bid) {
        ArrayDeque<Bid> line = lines.get(bid.name());
        if (line == null) {
            return;
        }
        boolean held = line.element() == bid;
        line.remove(bid);
        Bid next = line.peek();
        if (next == null) {
            lines.remove(bid.name());
        } else if (held) {
            next.granted();
            if (line.size() > 1) {
                next.displaced();
            }
        }
    }

    @Override
    public synchronized Future<Optional<String>> holder(Loop from, String name) {
        return Future.succeededFuture(
                Optional.ofNullable(lines.get(name)).map(line -> line.element().user()));
    }
}
