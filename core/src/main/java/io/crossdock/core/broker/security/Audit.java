package io.crossdock.core.broker.security;

import io.crossdock.api.Client;
import io.crossdock.api.Namespace;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.spi.LoggingEventBuilder;

/** The log of logins and changes. Every value is quoted, so that no client's text can pass for another field. */
public final class Audit {
    public static final String LOGGER = "io.crossdock.Audit";

    private static final Logger LOG = LoggerFactory.getLogger(LOGGER);

    private Audit() {}

    /** For what happens in no namespace, or in {@code default}. */
    public static void record(String event, String user, Client client, String detail) {
        record(event, Namespace.DEFAULT, user, client, detail);
    }

    public static void record(String event, String namespace, String user, Client client, String detail) {
        if (LOG.isInfoEnabled()) {
            LoggingEventBuilder line = LOG.atInfo()
                    .addKeyValue("event", event)
                    .addKeyValue("user", user)
                    .addKeyValue("protocol", client.protocol())
                    .addKeyValue("client", client.id())
                    .addKeyValue("address", client.remoteAddress());
            (namespace.equals(Namespace.DEFAULT) ? line : line.addKeyValue("namespace", namespace)).log(detail);
        }
    }
}
