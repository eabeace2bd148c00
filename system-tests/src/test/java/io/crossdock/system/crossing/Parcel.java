package io.crossdock.system.crossing;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Topic;
import io.crossdock.api.Values;
import java.util.LinkedHashMap;
import java.util.Map;

/** A message as an application sees it. A party sends the fields that its protocol has, and leaves the others null on receipt. */
public final class Parcel {
    /** A String for text, a byte[], or null for none. */
    Object body;

    Map<String, Object> properties = new LinkedHashMap<>();
    String key;
    String contentType;

    /** JMS replaces it when it sends. */
    String messageId;

    String correlationId;
    Long ttlMillis;
    Integer priority;

    /** Where a receiver is told that it was sent, if it came by a topic. */
    Topic topic;

    public Parcel(Object body) {
        this.body = body;
    }

    byte[] bytes() {
        return body == null ? null : Values.bytes(body);
    }

    byte[] bytesOrEmpty() {
        return body == null ? new byte[0] : bytes();
    }

    public String text() {
        return new String(bytes(), UTF_8);
    }

    void expiresAt(long epochMillis) {
        ttlMillis = epochMillis == 0 ? null : epochMillis - System.currentTimeMillis();
    }
}
