"""Random operators. A property judges each; its expected value is just one honest draw."""
