package io.crossdock.core.sim;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What clients were told about each message, and so where it must, may and must not be. */
final class Accounts {
    /** A message in one queue or log. A dead letter still counts as being in the queue that it came from. */
    record Copy(String place, String id) {}

    private record Atomic(List<Copy> sent, List<Copy> accepted) {}

    private final Set<Copy> sent = new HashSet<>();
    private final Set<Copy> acknowledged = new HashSet<>();
    private final Set<Copy> maybeAccepted = new HashSet<>();
    private final Set<Copy> gone = new HashSet<>();
    private final Map<Copy, Integer> acceptances = new HashMap<>();
    private final List<Atomic> transactions = new ArrayList<>();

    void sent(List<Copy> copies) {
        sent.addAll(copies);
    }

    void acknowledged(List<Copy> copies) {
        acknowledged.addAll(copies);
    }

    void accepting(Copy copy) {
        maybeAccepted.add(copy);
        acceptances.merge(copy, 1, Integer::sum);
    }

    void gone(List<Copy> copies) {
        gone.addAll(copies);
    }

    void atomic(List<Copy> sends, List<Copy> accepts) {
        transactions.add(new Atomic(sends, accepts));
    }

    void delivered(Copy copy) {
        assertThat(sent.contains(copy))
                .as("%s was sent before it was delivered", copy)
                .isTrue();
        assertThat(gone.contains(copy))
                .as("%s was delivered after it was gone", copy)
                .isFalse();
        // Only what is stored may be delivered.
        acknowledged.add(copy);
    }

    void check(List<Copy> found) {
        Set<Copy> present = new HashSet<>(found);
        assertThat(found).as("stored once").hasSameSizeAs(present);
        assertThat(found.stream().filter(copy -> !sent.contains(copy) || gone.contains(copy)))
                .as("invented or back again")
                .isEmpty();
        assertThat(acknowledged.stream().filter(copy -> !present.contains(copy) && !maybeAccepted.contains(copy)))
                .as("acknowledged and lost")
                .isEmpty();
        for (Atomic transaction : transactions) {
            Set<Boolean> tookEffect = new HashSet<>();
            transaction.sent().forEach(copy -> tookEffect.add(present.contains(copy) || maybeAccepted.contains(copy)));
            transaction.accepted().stream()
                    .filter(copy -> acceptances.get(copy) == 1)
                    .forEach(copy -> tookEffect.add(!present.contains(copy)));
            assertThat(tookEffect.size()).as("all or none of %s", transaction).isLessThan(2);
        }
    }
}
