package io.crossdock.stream.request;

import io.crossdock.api.log.LogRef;
import io.crossdock.stream.codec.Failures;
import io.crossdock.stream.coordinator.Coordinators;
import io.crossdock.stream.group.CommittedOffset;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Checks the offsets of one commit, stores those that pass, and sets each partition's error code. */
final class OffsetCommit {
    private static final int MAX_METADATA_CHARS = 4_096;

    private final Call call;
    private final List<CommittedOffset> offsets = new ArrayList<>();
    private final List<Handler<Short>> answers = new ArrayList<>();

    OffsetCommit(Call call) {
        this.call = call;
    }

    void add(String topic, int partition, long offset, @Nullable String metadata, Handler<Short> answer) {
        answer.handle(Failures.codeOf(() -> {
            LogRef log = call.log(topic, partition);
            call.partitions().checkRead(log);
            String text = Objects.requireNonNullElse(metadata, "");
            if (text.length() > MAX_METADATA_CHARS) {
                throw Errors.OFFSET_METADATA_TOO_LARGE.exception();
            }
            long nowMillis = call.session().loop().nowMillis();
            offsets.add(new CommittedOffset(new TopicPartition(topic, partition), offset, log.id(), nowMillis, text));
            answers.add(answer);
        }));
    }

    Future<?> store(String group, BiFunction<Coordinators, List<CommittedOffset>, Future<Void>> storing) {
        return offsets.isEmpty()
                ? Future.succeededFuture()
                : Failures.part(
                        () -> call.coordinate(call.shardOfGroup(group), at -> storing.apply(at, offsets)),
                        (code, detail) -> answers.forEach(answer -> answer.handle(code)));
    }
}
