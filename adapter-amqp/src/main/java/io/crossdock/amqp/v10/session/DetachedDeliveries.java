package io.crossdock.amqp.v10.session;

import io.crossdock.api.Refusal;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.qpid.protonj2.types.messaging.Accepted;
import org.apache.qpid.protonj2.types.transactions.TransactionalState;
import org.apache.qpid.protonj2.types.transport.Disposition;
import org.apache.qpid.protonj2.types.transport.Role;

/**
 * A session's deliveries that were unsettled when their links ended, which the engine has forgotten. A disposition may
 * still name them (part 2, section 2.7.6). Those that were kept take its outcome. For those that went back to their
 * queues it is too late, so a transaction that accepts one must not commit.
 */
final class DetachedDeliveries {
    private static final int MAX_GIVEN_BACK = 10_000;

    private final Transactions transactions;
    private final NavigableMap<Long, SentDelivery> kept = new TreeMap<>();
    private final NavigableSet<Long> givenBack = new TreeSet<>();
    private final List<Promise<Void>> holds = new ArrayList<>(0);

    DetachedDeliveries(Transactions transactions) {
        this.transactions = transactions;
    }

    /**
     * Keeps the deliveries, and completes when they must return to their queues: once the transactions that are open
     * now have ended, or the session has.
     */
    Future<Void> keep(List<SentDelivery> deliveries) {
        deliveries.forEach(sent -> kept.put(sent.id(), sent));
        Promise<Void> hold = Promise.promise();
        holds.add(hold);
        transactions.openOnesEnded().onComplete(ended -> hold.tryComplete());
        return hold.future().andThen(ended -> {
            holds.remove(hold);
            givenBack(deliveries.stream()
                    .filter(sent -> kept.remove(sent.id()) != null)
                    .toList());
        });
    }

    void givenBack(List<SentDelivery> deliveries) {
        deliveries.forEach(sent -> givenBack.add(sent.id()));
        while (givenBack.size() > MAX_GIVEN_BACK) {
            givenBack.pollFirst();
        }
    }

    void sessionEnded() {
        List.copyOf(holds).forEach(Promise::tryComplete);
    }

    void received(Disposition said) {
        if (said.getRole() != Role.RECEIVER || (kept.isEmpty() && givenBack.isEmpty())) {
            return;
        }
        long first = said.getFirst();
        long last = said.hasLast() ? said.getLast() : first;
        if (first <= last) {
            apply(said, first, last);
        } else {
            // Delivery ids wrap around.
            apply(said, first, Long.MAX_VALUE);
            apply(said, 0, last);
        }
    }

    private void apply(Disposition said, long first, long last) {
        kept.subMap(first, true, last, true).values().removeIf(sent -> sent.decide(said.getState(), said.getSettled()));
        NavigableSet<Long> late = givenBack.subSet(first, true, last, true);
        if (!late.isEmpty()
                && said.getState() instanceof TransactionalState state
                && state.getOutcome() instanceof Accepted) {
            AmqpTransaction transaction = transactions.find(state.getTxnId());
            if (transaction != null) {
                transaction.doom(Refusal.gone("it accepts a delivery that went back when its link ended"));
            }
        }
        if (said.getSettled()) {
            late.clear();
        }
    }
}
