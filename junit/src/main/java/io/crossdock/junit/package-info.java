/** Starts the broker for JUnit 5 tests. */
@NullMarked
package io.crossdock.junit;

import org.jspecify.annotations.NullMarked;
