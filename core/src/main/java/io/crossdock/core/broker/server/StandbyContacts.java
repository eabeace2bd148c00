package io.crossdock.core.broker.server;

import io.crossdock.api.Cluster;
import io.crossdock.api.admin.StandbyStatus;
import java.util.Comparator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells every node of the standby's calls, which reach only one of them. Any thread may call it. */
final class StandbyContacts {
    private static final String FACT = "standby.contact";
    private static final long ANNOUNCE_MILLIS = 3_000;

    private long announcedMillis;

    synchronized void note(Cluster cluster, boolean copying, long lagMessages) {
        long nowMillis = System.currentTimeMillis();
        if (copying || Math.abs(nowMillis - announcedMillis) >= ANNOUNCE_MILLIS) {
            announcedMillis = copying ? 0 : nowMillis;
            cluster.announce(FACT, nowMillis + " " + copying + " " + lagMessages);
        }
    }

    static StandbyStatus.@Nullable Contact latest(Cluster cluster) {
        return cluster.facts().entrySet().stream()
                .flatMap(node -> Stream.ofNullable(node.getValue().get(FACT))
                        .map(fact -> fact.split(" ", -1))
                        .map(parts -> new StandbyStatus.Contact(
                                Long.parseLong(parts[0]),
                                node.getKey(),
                                Boolean.parseBoolean(parts[1]),
                                Long.parseLong(parts[2]))))
                .max(Comparator.comparingLong(StandbyStatus.Contact::atMillis))
                .orElse(null);
    }
}
