package io.crossdock.stream.codec;

import io.crossdock.api.Address;
import io.crossdock.api.Futures;
import io.crossdock.api.Refusal;
import io.vertx.core.Future;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.protocol.Errors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns core's refusals into Kafka's errors. Within the adapter an error travels as Kafka's own exception. */
public final class Failures {
    private static final Logger LOG = LoggerFactory.getLogger(Failures.class);

    private Failures() {}

    public static Errors error(Throwable failure) {
        if (failure instanceof ApiException) {
            return Errors.forException(failure);
        } else if (failure instanceof Refusal refusal) {
            return switch (refusal.reason()) {
                case INVALID, CONFLICT, UNSUPPORTED -> Errors.INVALID_REQUEST;
                case BAD_LOGIN -> Errors.SASL_AUTHENTICATION_FAILED;
                case FORBIDDEN -> Errors.TOPIC_AUTHORIZATION_FAILED;
                case NOT_FOUND, GONE -> Errors.UNKNOWN_TOPIC_OR_PARTITION;
                case TOO_LARGE -> Errors.MESSAGE_TOO_LARGE;
                case FULL -> Errors.POLICY_VIOLATION;
                case OUT_OF_RANGE -> Errors.OFFSET_OUT_OF_RANGE;
                case BUSY, UNAVAILABLE -> Errors.KAFKA_STORAGE_ERROR;
            };
        }
        LOG.error("A Kafka request failed", failure);
        return Errors.UNKNOWN_SERVER_ERROR;
    }

    public static short code(Throwable failure) {
        return error(failure).code();
    }

    /** Runs a check, and returns the error code of its failure, or NONE. */
    public static short codeOf(Runnable check) {
        try {
            check.run();
            return Errors.NONE.code();
        } catch (ApiException | Refusal failure) {
            return code(failure);
        }
    }

    /** Runs one part of a request. A failure goes into that part's response, and does not affect the other parts. */
    public static <T> Future<?> part(Supplier<Future<T>> action, BiConsumer<Short, String> failed) {
        return Futures.attempt(action).recover(failure -> {
            failed.accept(code(failure), String.valueOf(failure.getMessage()));
            return Future.succeededFuture();
        });
    }

    public static void checkTopicName(String name) {
        try {
            Address.parse("log://" + name);
        } catch (Refusal illegal) {
            throw Errors.INVALID_TOPIC_EXCEPTION.exception(illegal.detail());
        }
    }
}
