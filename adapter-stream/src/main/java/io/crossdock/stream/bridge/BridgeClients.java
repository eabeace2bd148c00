package io.crossdock.stream.bridge;

import io.crossdock.api.Connector;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/** What the Kafka clients of a bridge have in common. */
public final class BridgeClients {
    /** How long the other broker may be silent before the bridge says so. */
    static final Duration PATIENCE = Duration.ofSeconds(5);

    /** A group's coordinator may first have to be elected, and to load its offsets. */
    static final Duration GROUP_PATIENCE = Duration.ofSeconds(20);

    private BridgeClients() {}

    public static Map<String, Object> config(Connector.Target target, Map<String, Object> defaults) {
        Map<String, Object> config = new HashMap<>(defaults);
        boolean tls = target.url().getScheme().equals("kafkas");
        boolean login = !target.user().isEmpty();
        config.put("bootstrap.servers", target.url().getRawAuthority());
        config.put("client.id", target.id());
        config.put("enable.metrics.push", false);
        config.put("security.protocol", login ? (tls ? "SASL_SSL" : "SASL_PLAINTEXT") : (tls ? "SSL" : "PLAINTEXT"));
        if (!target.trust().isEmpty()) {
            config.put("ssl.truststore.type", "PEM");
            config.put("ssl.truststore.certificates", target.trust());
        }
        if (login) {
            String mechanism = target.options().getOrDefault("sasl.mechanism", "PLAIN");
            config.put("sasl.mechanism", mechanism);
            String module = mechanism.equals("PLAIN") ? "plain.PlainLoginModule" : "scram.ScramLoginModule";
            String form = "org.apache.kafka.common.security.%s required username=%s password=%s;";
            config.put("sasl.jaas.config", form.formatted(module, quoted(target.user()), quoted(target.password())));
        }
        config.putAll(target.options());
        return config;
    }

    private static String quoted(String text) {
        return '"'
                + text.replace("\\", "\\\\")
                        .replace("\"", "\\\"")
                        .replace("\n", "\\n")
                        .replace("\r", "\\r")
                + '"';
    }
}
