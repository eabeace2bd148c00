package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** How the stock clients word the broker's refusals. */
final class Refusals {
    static final String REFUSED =
            "(?is).*(may not|neither the requester|not authori[sz]ed|authorization failed|AuthorizationException|Connection lost).*";
    static final String BAD_LOGIN =
            "(?is).*(wrong user name|bad user name|not authori[sz]ed|ACCESS_REFUSED|failed to authenticate|the token|is no user|are needed).*";

    private Refusals() {}

    /** The pattern must match the text of the exception with all its causes. */
    static void assertRefused(String pattern, ThrowingCallable action) {
        assertThatThrownBy(action)
                .satisfies(thrown -> assertThat(Stream.iterate(thrown, Objects::nonNull, Throwable::getCause)
                                .map(Throwable::toString)
                                .collect(Collectors.joining(" "))
                                .strip())
                        .matches(pattern));
    }
}
