package io.crossdock.core.session;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Claim;
import io.crossdock.api.Loop;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;

/** Names that one session at a time may hold. Any loop may call it. */
final class Claims {
    private final Map<String, ArrayDeque<Holder>> lines = new HashMap<>();

    /** The first in a name's line holds it. Whoever has another behind it is told to go. */
    final class Holder implements Claim {
        private final String name;
        private final Loop loop;
        private final Runnable displaced;
        private final Promise<Claim> granted = Promise.promise();
        private boolean released;

        private Holder(String name, Loop loop, Runnable displaced) {
            this.name = name;
            this.loop = loop;
            this.displaced = displaced;
        }

        Future<Claim> granted() {
            return granted.future();
        }

        boolean isReleased() {
            return released;
        }

        private void displace() {
            loop.execute(() -> {
                if (!released) {
                    displaced.run();
                }
            });
        }

        @Override
        public void release() {
            if (!released) {
                released = true;
                leave(this);
                granted.tryFail(new Refusal(Reason.GONE, "the session has closed"));
            }
        }
    }

    Holder claim(String name, boolean takeOver, Loop loop, Runnable displaced) {
        Holder holder = new Holder(name, loop, displaced);
        if (join(holder, takeOver)) {
            holder.granted.complete(holder);
        }
        return holder;
    }

    private synchronized boolean join(Holder holder, boolean takeOver) {
        ArrayDeque<Holder> line = lines.computeIfAbsent(holder.name, unused -> new ArrayDeque<>(1));
        if (!line.isEmpty() && !takeOver) {
            throw new Refusal(Reason.CONFLICT, Text.quote(holder.name) + " is in use by another connection");
        }
        line.add(holder);
        if (line.size() == 2) {
            line.element().displace();
        }
        return line.size() == 1;
    }

    private synchronized void leave(Holder holder) {
        ArrayDeque<Holder> line = requireNonNull(lines.get(holder.name));
        boolean held = line.element() == holder;
        line.remove(holder);
        Holder next = line.peek();
        if (next == null) {
            lines.remove(holder.name);
        } else if (held) {
            next.loop.execute(() -> next.granted.tryComplete(next));
            if (line.size() > 1) {
                next.displace();
            }
        }
    }
}
