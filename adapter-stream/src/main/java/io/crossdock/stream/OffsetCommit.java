package io.crossdock.stream;

import io.vertx.core.Future;
import io.vertx.core.Handler;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** The offsets of one commit that pass their checks, and the way to give each of them its answer. */
final class OffsetCommit {
    private final Call call;
    private final List<CommittedOffset> offsets = new ArrayList<>();
    private final List<Handler<Short>> answers = new ArrayList<>();

    OffsetCommit(Call call) {
        this.call = call;
    }

    void add(String topic, int partition, long offset, @Nullable String metadata, Handler<Short> answer) {
        answer.handle(Failures.codeOf(() -> {
            offsets.add(CommittedOffset.of(call, topic, partition, offset, metadata));
            answers.add(answer);
        }));
    }

    Future<?> store(BiFunction<Coordinators, List<CommittedOffset>, Future<Void>> storing) {
        return offsets.isEmpty()
                ? Future.succeededFuture()
                : Failures.part(
                        () -> call.coordinate(at -> storing.apply(at, offsets)),
                        (code, detail) -> answers.forEach(answer -> answer.handle(code)));
    }
}
