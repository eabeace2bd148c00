package io.crossdock.mqtt.session;

import io.crossdock.api.Cluster;
import io.crossdock.api.ListenerSettings;
import io.netty.util.NetUtil;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Builds the Server Reference (4.11) for a client that is sent away. */
final class OtherServers {
    private OtherServers() {}

    /**
     * The other nodes that take clients, as HOST:PORT of the same listener, with spaces between them. They are shuffled,
     * so that clients which take the first spread out.
     */
    static String of(Cluster cluster, String listener, boolean secure) {
        List<String> references = new ArrayList<>();
        cluster.takingClients().forEach((node, facts) -> {
            String bound = facts.get(listener + (secure ? ListenerSettings.TLS_SUFFIX : ""));
            if (bound != null && node != cluster.self()) {
                references.add(reachable(bound, facts.getOrDefault(Cluster.HOST, "")));
            }
        });
        Collections.shuffle(references);
        return String.join(" ", references);
    }

    /** A node that listens on every interface is named by its host in the cluster. */
    private static String reachable(String bound, String nodeHost) {
        int colon = bound.lastIndexOf(':');
        return bound.substring(0, colon).matches("[\\[0.:\\]]+")
                ? NetUtil.toSocketAddressString(nodeHost, Integer.parseInt(bound.substring(colon + 1)))
                : bound;
    }
}
