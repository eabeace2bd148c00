package io.crossdock.api.kit;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NetworkErrorsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            finishConnect(..) failed with error(-111): Connection refused: /127.0.0.1:9 | the connection was refused: nothing listens at 127.0.0.1:9
            finishConnect(..) failed: Connection refused: localhost/127.0.0.1:9         | the connection was refused: nothing listens at localhost:9
            Could not connect: java.net.ConnectException: Connection refused            | Could not connect: the connection was refused: nothing listens there
            connection timed out after 5000 ms: old/10.0.0.1:5672                       | the connection timed out: nothing answers at old:5672
            Failed to resolve 'odl' [A(1)] after 2 queries                              | the host name odl is not known
            recvAddress(..) failed with error(-104): Connection reset by peer           | the other side closed the connection
            the queue 'a' is paused                                                     | the queue 'a' is paused
            """)
    void librariesErrorsAreReworded(String error, String ours) {
        assertThat(NetworkErrors.reword(error)).isEqualTo(ours);
    }
}
