package io.crossdock.core.broker.log;

import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Settings;
import io.crossdock.api.log.Codecs;
import io.crossdock.api.log.Partitions.Appended;
import io.crossdock.api.log.Partitions.Verdict;
import io.crossdock.core.broker.schema.SchemaRule;
import io.crossdock.core.broker.schema.Schemas;
import io.crossdock.core.broker.session.Background;
import io.crossdock.core.engine.log.BatchCheck;
import io.crossdock.core.engine.log.LogPolicy;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.memory.BoundedRead;
import io.vertx.core.Future;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Checks the record batches that clients send, off the loop where that is slow. Any loop may call it. */
public record BatchChecks(Codecs codecs, int messageBytes, int inflatedBytes, Schemas schemas, Background background) {
    private static final int USUAL_INFLATION = 32;

    private static final int MIN_CHECK_BYTES = 64 << 10;

    BatchCheck rulesFor(Settings settings) {
        return new BatchCheck(LogPolicy.of(settings), codecs, messageBytes, inflatedBytes);
    }

    /** The first schema that a record fails. A batch is stored whole, so it is refused rather than dead-lettered. */
    static Optional<Appended> fault(List<Message> records, List<SchemaRule> schemas) {
        return records.stream()
                .flatMap(record -> schemas.stream().flatMap(schema -> schema.fault(record).stream()))
                .findFirst()
                .map(detail -> Appended.refused(Verdict.INVALID, detail));
    }

    /** Inflating takes twice the records' size, which is not known beforehand, so it is tried with more and more memory. */
    Future<Optional<Appended>> offLoop(
            Loop loop,
            BatchCheck rules,
            byte[] batch,
            long nowMillis,
            Function<BatchCheck, Optional<Appended>> moreChecks) {

        return BoundedRead.run(
                        background.memory(loop),
                        (long) USUAL_INFLATION * batch.length + MIN_CHECK_BYTES,
                        memoryBytes -> Calls.offLoop(loop, background.executor(loop), () -> {
                            BatchCheck bounded = rules.within(memoryBytes / 2);
                            Optional<Appended> refusal = bounded.check(batch, nowMillis);
                            if (refusal.isPresent()
                                    && refusal.get().verdict() == Verdict.TOO_LARGE
                                    && !bounded.equals(rules)) {
                                throw BoundedRead.tooSmall();
                            }
                            return refusal.or(() -> moreChecks.apply(bounded));
                        }))
                .map(checked -> {
                    checked.memory().release();
                    return checked.value();
                });
    }
}
