package io.crossdock.stomp.session;

import io.crossdock.api.Confirmation;
import io.crossdock.api.Futures;
import io.crossdock.api.Refusal;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** Sends receipts in the order of their frames, each once that frame and every SEND before it is stored. */
final class Receipts {
    /** It has no id if it only holds back the later ones. */
    private record Owed(
            @Nullable String id,
            long sends,
            Future<?> work,
            @Nullable Runnable afterwards) {}

    private final Peer peer;
    private final ArrayDeque<Owed> owed = new ArrayDeque<>();
    private long sent;
    private long confirmed;

    Receipts(Peer peer) {
        this.peer = peer;
    }

    /** The confirmation for the next publish. */
    Confirmation ofSend(@Nullable String id) {
        sent++;
        if (id != null) {
            owed.add(new Owed(id, sent, Futures.done(), null));
        }
        return outcome -> {
            if (outcome instanceof Refusal refusal) {
                peer.fail(refusal, id);
                owed.clear();
            }
            confirmed++;
            flush();
        };
    }

    /** If the work fails, the connection ends with that. */
    void after(Future<?> work, @Nullable String id, @Nullable Runnable afterwards) {
        if (id != null || afterwards != null || !work.succeeded()) {
            owed.add(new Owed(id, sent, work, afterwards));
            work.onComplete(done -> flush());
        }
    }

    private void flush() {
        while (!owed.isEmpty()
                && owed.getFirst().sends() <= confirmed
                && owed.getFirst().work().isComplete()) {
            Owed next = owed.removeFirst();
            if (next.work().failed()) {
                owed.clear();
                peer.fail(next.work().cause(), next.id());
                return;
            }
            if (next.id() != null) {
                peer.out().write("RECEIPT", "receipt-id", next.id());
            }
            if (next.afterwards() != null) {
                next.afterwards().run();
            }
        }
    }

    int waiting() {
        return owed.size();
    }
}
