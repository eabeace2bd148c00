package io.crossdock.cluster.discovery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.cluster.transport.Endpoint;
import io.crossdock.core.broker.security.quota.Usage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class UsageExchangeTest {
    private static final List<Endpoint> NODES = List.of(Endpoint.parse("a:1"), Endpoint.parse("b:1"));

    private final Map<Endpoint, byte[]> posted = new HashMap<>();
    private final Usage there = new Usage();
    private final Usage here = new Usage();
    private long nowMillis;
    private final UsageExchange teller = new UsageExchange(
            bytes -> posted.put(NODES.get(0), bytes), posted, NODES.get(0), () -> there, () -> nowMillis);
    private final UsageExchange listener =
            new UsageExchange(bytes -> {}, posted, NODES.get(1), () -> here, () -> nowMillis);

    private void exchangeFor(long millis) {
        for (long end = nowMillis + millis; nowMillis < end; nowMillis += UsageExchange.TICK_MILLIS) {
            teller.tell();
            listener.listen(NODES);
        }
    }

    @Test
    void connectionsElsewhereCountForAsLongAsTheyAreOpen() {
        there.connect("ann", 2);
        exchangeFor(60_000);
        here.connect("ann", 2);
        assertThatThrownBy(() -> here.connect("ann", 2)).hasMessageContaining("maxConnections (2)");

        there.disconnect("ann");
        exchangeFor(100);
        assertThat(here.connectionsElsewhere("ann")).isZero();
    }

    @Test
    void onlyUsersWithALimitAreToldOf() {
        there.connect("ann", 0);
        exchangeFor(100);
        assertThat(here.connectionsElsewhere("ann")).isZero();

        there.setLimit("ann", 5);
        exchangeFor(100);
        assertThat(here.connectionsElsewhere("ann")).isOne();
    }

    @Test
    void aNodeThatFallsSilentLocksNobodyOutAndTheLimitStillHoldsHere() {
        there.connect("ann", 1);
        exchangeFor(100);
        assertThat(listener.fresh()).containsExactly(NODES.get(0));

        nowMillis += 5_000;
        listener.listen(NODES);

        assertThat(listener.fresh()).isEmpty();
        here.connect("ann", 1);
        assertThatThrownBy(() -> here.connect("ann", 1)).hasMessageContaining("maxConnections (1)");
    }

    @Test
    void aNodeThatHasLeftCountsNoMore() {
        there.connect("ann", 1);
        exchangeFor(100);

        listener.listen(NODES.subList(1, 2));

        assertThat(here.connectionsElsewhere("ann")).isZero();
    }
}
