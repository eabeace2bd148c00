/** JMS selectors, extended to JSON bodies and to properties that arrived as untyped text. */
@NullMarked
package io.crossdock.core.engine.selector;

import org.jspecify.annotations.NullMarked;
