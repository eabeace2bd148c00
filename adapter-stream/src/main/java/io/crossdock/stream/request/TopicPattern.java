package io.crossdock.stream.request;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import io.crossdock.api.Futures;
import io.crossdock.api.LogSpec;
import io.crossdock.api.Text;
import io.crossdock.stream.codec.Failures;
import io.vertx.core.Future;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.stream.Collectors;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.protocol.Errors;

/** Matches a subscription's pattern, which is in RE2's syntax and so takes time linear in the name. */
final class TopicPattern {
    /** RE2/J writes out counted repetitions without any bound, so a short pattern could fill the heap. */
    private static final long MAX_EXPANDED_CHARS = 20_000;

    private static final java.util.regex.Pattern REPETITION =
            java.util.regex.Pattern.compile("([)]|\\\\E)?[{](\\d{1,9})(?:,(\\d{0,9}))?[}]");

    private TopicPattern() {}

    /** The topics whose whole name matches, and which the user may read. The matching runs off the loop. */
    static Future<Set<String>> match(Call call, String pattern) {
        if (pattern.isEmpty()) {
            return Future.succeededFuture(Set.of());
        }
        List<LogSpec> logs = call.session().logs().list();
        Future<List<String>> matched =
                call.server().host().vertx().executeBlocking(() -> matching(pattern, logs), false);
        return Futures.on(call.session().loop(), matched)
                .map(names -> names.stream()
                        .filter(name -> Failures.codeOf(() -> call.checkRead(name)) == 0)
                        .collect(Collectors.toSet()));
    }

    private static List<String> matching(String pattern, List<LogSpec> logs) {
        try {
            checkSize(pattern);
            Pattern compiled = Pattern.compile(pattern);
            return logs.stream().map(LogSpec::name).filter(compiled::matches).toList();
        } catch (PatternSyntaxException malformed) {
            throw invalid(pattern, "is not in RE2's syntax: " + malformed.getDescription());
        } catch (StackOverflowError tooDeep) {
            throw invalid(pattern, "is nested too deeply");
        }
    }

    /** Assumes that all repetitions of groups are nested, which can only overestimate. */
    private static void checkSize(String pattern) {
        double ofGroups = 1;
        long ofSingles = 0;
        for (MatchResult found : REPETITION.matcher(pattern).results().toList()) {
            String most = found.group(3) == null || found.group(3).isEmpty() ? found.group(2) : found.group(3);
            if (found.group(1) != null) {
                ofGroups *= Math.max(1, Long.parseLong(most));
            } else {
                ofSingles += Long.parseLong(most);
            }
        }
        if (ofGroups * (pattern.length() + ofSingles) > MAX_EXPANDED_CHARS) {
            throw invalid(pattern, "is too long, or repeats too much");
        }
    }

    private static ApiException invalid(String pattern, String why) {
        return Errors.INVALID_REGULAR_EXPRESSION.exception("the pattern " + Text.quote(pattern) + " " + why);
    }
}
