package io.crossdock.core.sim;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What clients were told about each message, and so where it must, may and must not be. */
public final class Accounts {
    /** A message in one queue or log. A dead letter still counts as being in the queue that it came from. */
    public record Copy(String place, String id) {}

    /** Sends and acceptances that take effect together. Each is equal only to itself. */
    public static final class Change {
        private final List<Copy> sends;
        private final List<Copy> accepts;

        public Change(List<Copy> sends, List<Copy> accepts) {
            this.sends = sends;
            this.accepts = accepts;
        }

        @Override
        public String toString() {
            return "sending " + sends + " and accepting " + accepts;
        }
    }

    private final Set<Copy> sent = new HashSet<>();
    private final Set<Copy> acknowledged = new HashSet<>();
    private final Set<Copy> delivered = new HashSet<>();
    private final Set<Copy> gone = new HashSet<>();
    private final Set<Copy> rolledBack = new HashSet<>();
    private final Map<Copy, Long> expiries = new HashMap<>();
    private final List<Change> changes = new ArrayList<>();

    /** The changes that may have removed a copy. Only these, and its expiry, excuse its absence. */
    private final Map<Copy, Set<Change>> acceptances = new HashMap<>();

    /** From then on a browse does not show it. */
    void expires(Copy copy, long atMillis) {
        expiries.put(copy, atMillis);
    }

    /** From now on it may take effect. */
    public void requested(Change change) {
        changes.add(change);
        sent.addAll(change.sends);
        change.accepts.forEach(copy -> acceptancesOf(copy).add(change));
    }

    /** Outside a transaction, each copy of a publish is stored by itself. */
    public void sent(List<Copy> copies) {
        sent.addAll(copies);
    }

    public void acknowledged(List<Copy> copies) {
        acknowledged.addAll(copies);
    }

    public void confirmed(Change change) {
        acknowledged.addAll(change.sends);
        gone.addAll(change.accepts);
    }

    /** None of it took effect, and none ever may. */
    public void rolledBack(Change change) {
        gone.addAll(change.sends);
        rolledBack.addAll(change.sends);
        change.accepts.forEach(copy -> acceptancesOf(copy).remove(change));
    }

    void delivered(Copy copy) {
        deliveredPerhapsLate(copy);
        assertThat(gone.contains(copy))
                .as("%s was delivered after it was gone", copy)
                .isFalse();
        // No earlier acceptance can remove it any more.
        acceptances.remove(copy);
    }

    /** In a cluster, a node that was paused may pass a delivery on after another consumer has accepted the message. */
    public void deliveredPerhapsLate(Copy copy) {
        assertThat(sent.contains(copy))
                .as("%s was sent before it was delivered", copy)
                .isTrue();
        assertThat(rolledBack.contains(copy))
                .as("%s was delivered although it was rolled back", copy)
                .isFalse();
        // Only what is stored may be delivered.
        acknowledged.add(copy);
        delivered.add(copy);
    }

    public void check(List<Copy> found, long nowMillis) {
        Set<Copy> present = new HashSet<>(found);
        assertThat(found).as("stored once").hasSameSizeAs(present);
        assertThat(found.stream().filter(copy -> !sent.contains(copy) || gone.contains(copy)))
                .as("invented or back again")
                .isEmpty();
        assertThat(acknowledged.stream()
                        .filter(copy -> !present.contains(copy)
                                && acceptancesOf(copy).isEmpty()
                                && !hasExpired(copy, nowMillis)))
                .as("acknowledged and lost")
                .isEmpty();
        assertThat(changes.stream().filter(change -> isTorn(change, present, nowMillis)))
                .as("torn transactions")
                .isEmpty();
    }

    /** Where expired messages become dead letters, each that is not found must be among those that the queue counts and hides. */
    void checkExpiredAreKept(String queue, List<Copy> found, long hidden) {
        Set<Copy> present = new HashSet<>(found);
        assertThat(acknowledged.stream()
                        .filter(copy -> copy.place().equals(queue)
                                && !present.contains(copy)
                                && acceptancesOf(copy).isEmpty()))
                .as("expired without a dead letter")
                .hasSizeLessThanOrEqualTo((int) hidden);
    }

    private boolean isTorn(Change change, Set<Copy> present, long nowMillis) {
        boolean tookEffect = false;
        boolean tookNone = false;
        for (Copy copy : change.sends) {
            boolean stored = present.contains(copy) || delivered.contains(copy);
            tookEffect |= stored;
            tookNone |= !stored && !hasExpired(copy, nowMillis);
        }
        for (Copy copy : change.accepts) {
            tookNone |= present.contains(copy);
            tookEffect |= !present.contains(copy)
                    && !hasExpired(copy, nowMillis)
                    && acceptancesOf(copy).equals(Set.of(change));
        }
        return tookEffect && tookNone;
    }

    private Set<Change> acceptancesOf(Copy copy) {
        return acceptances.computeIfAbsent(copy, unused -> new HashSet<>());
    }

    private boolean hasExpired(Copy copy, long nowMillis) {
        return expiries.getOrDefault(copy, Long.MAX_VALUE) <= nowMillis;
    }
}
