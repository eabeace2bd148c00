package io.crossdock.stream.request;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Cluster;
import io.crossdock.api.ListenerSettings;
import io.crossdock.stream.config.Advertised;
import io.crossdock.stream.config.StreamSettings;
import io.crossdock.stream.coordinator.Coordinators;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;

/**
 * What the connections of one namespace share. Any loop may use it.
 *
 * @param coordinators by shard, for the shards that this node owns
 */
public record Server(
        AdapterHost host, Advertised advertised, TopicIds topicIds, Map<Integer, Coordinators> coordinators) {
    public static final String ADVERTISED_FACT = "kafka.advertised";

    /** The server of a namespace. All have the same address and the same cluster id. */
    public Server in(AdapterHost namespace) {
        return namespace.attached(
                Server.class,
                own -> new Server(own, advertised, topicIds.forAnotherNamespace(), new ConcurrentHashMap<>()));
    }

    /** The nodes that take Kafka clients, by id. {@code own} is this node's address as it is advertised to the client. */
    Map<Integer, Advertised> brokers(Advertised own) {
        Map<Integer, Advertised> brokers = new TreeMap<>();
        host.cluster().takingClients().forEach((node, facts) -> {
            String listener =
                    facts.get(StreamSettings.LISTENER.name() + (own.secure() ? ListenerSettings.TLS_SUFFIX : ""));
            if (listener != null) {
                Advertised plain = Advertised.parse(facts.getOrDefault(ADVERTISED_FACT, ""));
                Advertised told = own.secure()
                        ? plain.forTls(facts.getOrDefault(StreamSettings.ADVERTISED_TLS.key(), ""))
                        : plain;
                brokers.put(node, told.orElse(Advertised.parse(listener), facts.getOrDefault(Cluster.HOST, "")));
            }
        });
        brokers.put(host.cluster().self(), own);
        return brokers;
    }
}
