package io.crossdock.mqtt.store;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.crossdock.fixtures.Fuzzing;
import io.crossdock.mqtt.codec.Will;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.MethodSource;

/** Any bytes are tried as a stored session, a will and a subscription to a feed. */
class StoredSessionFuzzer {
    static Stream<byte[]> seeds() {
        StoredSession session =
                StoredSession.connected("c", "owner", true, 60, null).disconnected(1, 60, null, List.of(1L, 2L));
        return Stream.of(
                session.changes().get(0).value(),
                HexFormat.of().parseHex("0e01020101000177000178"),
                new FeedSubscription("$log/l", 1, "a = 1", List.of(5L)).toBytes());
    }

    @MethodSource("seeds")
    @FuzzTest(maxDuration = "20s")
    void readsOrThrows(byte[] bytes) {
        Fuzzing.checkRewritable(
                bytes,
                stored -> StoredSession.parse("c", Map.of("session", stored))
                        .orElseThrow()
                        .changes()
                        .get(0)
                        .value());
        Fuzzing.checkRewritable(bytes, stored -> Will.restore(stored).stored());
        Fuzzing.checkRewritable(
                bytes, stored -> FeedSubscription.parse("$log/l", stored).toBytes());
    }
}
