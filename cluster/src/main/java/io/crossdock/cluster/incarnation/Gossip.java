package io.crossdock.cluster.incarnation;

import io.crossdock.api.Cluster;
import io.crossdock.cluster.controller.ClusterMetadata;
import io.crossdock.cluster.link.Links;
import io.crossdock.cluster.link.Packet;
import io.crossdock.core.engine.disk.Pressure;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;

/** The facts and the back-pressure that each incarnation announces. Any thread reads them; the first loop updates. */
final class Gossip {

    private final Links links;
    private final Pressure pressure;
    private final Map<String, String> own = new ConcurrentHashMap<>();
    private final Map<Long, Map<String, String>> others = new ConcurrentHashMap<>();
    private final Map<Long, Map<Long, Long>> diskUse = new HashMap<>();
    private Packet.News told = new Packet.News(Map.of(), Pressure.Reasons.NONE, Map.of());

    Gossip(Links links, Pressure pressure) {
        this.links = links;
        this.pressure = pressure;
    }

    void announce(String key, String value) {
        own.put(key, value);
    }

    Packet.News told() {
        return told;
    }

    /** What each other node says that the namespaces keep on its shards. */
    Collection<Map<Long, Long>> diskUse() {
        return diskUse.values();
    }

    void tell(Map<Long, Long> ownDiskUse) {
        Pressure.Reasons reasons = pressure.own();
        if (!own.equals(told.facts()) || !reasons.equals(told.pressure()) || !ownDiskUse.equals(told.diskUse())) {
            told = new Packet.News(Map.copyOf(own), reasons, ownDiskUse);
            links.sendToOthers(told);
        }
    }

    void heard(long from, Packet.News news) {
        others.put(from, news.facts());
        diskUse.put(from, news.diskUse());
        pressure.setElsewhere(from, news.pressure());
    }

    void forget(long incarnation) {
        others.remove(incarnation);
        diskUse.remove(incarnation);
        pressure.setElsewhere(incarnation, Pressure.Reasons.NONE);
    }

    Map<Integer, Map<String, String>> facts(ClusterMetadata metadata) {
        Map<Integer, Map<String, String>> all = new TreeMap<>();
        for (ClusterMetadata.Member member : metadata.serving()) {
            Map<String, String> facts = member.incarnation() == links.self
                    ? Map.copyOf(own)
                    : others.getOrDefault(member.incarnation(), Map.of());
            if (facts.containsKey(Cluster.LISTENING)) {
                all.put(member.id(), facts);
            }
        }
        return all;
    }
}
