package io.crossdock.core.broker.security;

import io.crossdock.api.Client;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The log of logins and changes. Every value is quoted, so that no client's text can pass for another field. */
public final class Audit {
    public static final String LOGGER = "io.crossdock.Audit";

    private static final Logger LOG = LoggerFactory.getLogger(LOGGER);

    private Audit() {}

    public static void record(String event, String user, Client client, String detail) {
        if (LOG.isInfoEnabled()) {
            LOG.atInfo()
                    .addKeyValue("event", event)
                    .addKeyValue("user", user)
                    .addKeyValue("protocol", client.protocol())
                    .addKeyValue("client", client.id())
                    .addKeyValue("address", client.remoteAddress())
                    .log(detail);
        }
    }
}
