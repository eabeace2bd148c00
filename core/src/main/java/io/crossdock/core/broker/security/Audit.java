package io.crossdock.core.broker.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Client;
import io.crossdock.api.Namespace;
import io.crossdock.api.Text;
import io.crossdock.api.Values;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.spi.LoggingEventBuilder;

/** The log of logins and changes. Every value is quoted, so that no client's text can pass for another field. */
public final class Audit {
    public static final String LOGGER = "io.crossdock.Audit";

    private static final Logger LOG = LoggerFactory.getLogger(LOGGER);

    /** A project that embeds the broker may have SLF4J 1.7, which kafka-clients brings. */
    private static final boolean HAS_FIELDS = Arrays.stream(Logger.class.getMethods())
            .anyMatch(method -> method.getName().equals("atInfo"));

    private Audit() {}

    /** For what happens in no namespace, or in {@code default}. */
    public static void record(String event, String user, Client client, String detail) {
        record(event, Namespace.DEFAULT, user, client, detail);
    }

    public static void record(String event, String namespace, String user, Client client, String detail) {
        if (!LOG.isInfoEnabled()) {
            return;
        }
        Map<String, String> fields = new LinkedHashMap<>();
        fields.put("event", event);
        fields.put("user", user);
        fields.put("protocol", client.protocol());
        fields.put("client", client.id());
        fields.put("address", client.remoteAddress());
        if (!namespace.equals(Namespace.DEFAULT)) {
            fields.put("namespace", namespace);
        }
        if (HAS_FIELDS) {
            LoggingEventBuilder line = LOG.atInfo();
            for (Map.Entry<String, String> field : fields.entrySet()) {
                line = line.addKeyValue(field.getKey(), field.getValue());
            }
            line.log(detail);
        } else {
            LOG.info(Text.printable(new String(Values.json(fields), UTF_8) + " " + detail));
        }
    }
}
