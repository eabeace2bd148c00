package io.crossdock.api.kit;

import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Rewords what network libraries say of a failed connection, which names system calls and classes, for an operator. */
public final class NetworkErrors {
    private static final Pattern NOISE = Pattern.compile(
            "\\b\\w+\\(\\.\\.\\) failed(?: with error\\(-?\\d+\\))?: |\\b(?:[a-z]+\\.){2,}[\\w$]+(?:Exception|Error): ");

    /** An address as Java prints it: perhaps a name, a slash, and the number with its port. */
    private static final String ADDRESS = "([\\w.-]*)/(?:<unresolved>|([\\w.]+|\\[[^]]+])):(\\d+)";

    private static final Pattern REFUSED =
            Pattern.compile("Connection refused(?:: " + ADDRESS + ")?(?:: Connection refused)*");
    private static final Pattern TIMED_OUT =
            Pattern.compile("(?i)connection timed out(?: after \\d+ ms)?(?:: " + ADDRESS + ")?");
    private static final Pattern NO_ROUTE =
            Pattern.compile("(?:No route to host|Network is unreachable)(?:: " + ADDRESS + ")?");
    private static final Pattern UNKNOWN_HOST = Pattern.compile(
            "(?:Failed to resolve|Search domain query failed\\. Original hostname:) '([^']+)'.*|([\\w.-]+): (?:Name or service not known|Temporary failure in name resolution)");
    private static final Pattern UNTRUSTED = Pattern.compile("PKIX path (?:building|validation) failed.*");
    private static final Pattern NOT_TLS = Pattern.compile("not an SSL/TLS record.*");
    private static final Pattern RESET =
            Pattern.compile("Connection reset(?: by peer)?|Broken pipe|(?:Stackless)?ClosedChannelException");

    private NetworkErrors() {}

    /** What it does not know stays as it is. */
    public static String reword(String error) {
        String text = NOISE.matcher(error).replaceAll("");
        text = REFUSED.matcher(text).replaceAll(found -> "the connection was refused: nothing listens " + place(found));
        text = TIMED_OUT.matcher(text).replaceAll(found -> "the connection timed out: nothing answers " + place(found));
        text = NO_ROUTE.matcher(text).replaceAll(found -> "the network has no route to the host " + place(found));
        text = UNKNOWN_HOST.matcher(text).replaceAll("the host name $1$2 is not known");
        text = UNTRUSTED.matcher(text).replaceAll("its certificate is not trusted; give that or its issuer's in trust");
        text = NOT_TLS.matcher(text).replaceAll("the other side does not speak TLS on that port");
        return RESET.matcher(text).replaceAll("the other side closed the connection");
    }

    private static String place(MatchResult found) {
        return found.group(3) == null
                ? "there"
                : "at " + (found.group(1).isEmpty() ? found.group(2) : found.group(1)) + ":" + found.group(3);
    }
}
