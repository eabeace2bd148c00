package io.crossdock.api;

import io.vertx.core.Future;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The broker's side of one SCRAM login (RFC 5802), on its connection's loop. */
public interface Scram {
    List<String> MECHANISMS = List.of("SCRAM-SHA-256", "SCRAM-SHA-512");

    /** What to send to the client, and after the last step its session. */
    record Step(byte[] answer, @Nullable Session session) {}

    /** Takes the client's first message, and then its last. It fails as {@link AdapterHost#login} does. */
    Future<Step> next(byte[] message);
}
