/* Microsoft's shader compilers as a service, since starting wine costs more than compiling. Their DLLs lie beside it.
 *
 * Each line of standard input is a request, with tabs between its words:
 *     fxc IN OUT PROFILE ENTRY HEXFLAGS    dxc IN OUT ARGUMENT...    fxdis|dxdis|fxstrip IN OUT
 * The answer is the compiler's messages, and then a line `@@` with 0 for success. */
#define COBJMACROS
#include <windows.h>

#include <d3dcompiler.h>
#include <stdio.h>

/* MinGW has no dxcapi.h, so DXC's methods are called by their slots. IDxcBlob has those of ID3DBlob. */
#define METHOD(object, slot, ...) ((HRESULT(WINAPI *)(void *, __VA_ARGS__))(*(void ***)(object))[slot])
enum { COMPILE = 3, DISASSEMBLE = 4, GET_STATUS = 3, GET_RESULT = 4, GET_ERRORS = 5, MOST_WORDS = 32 };
static const GUID COMPILER = {0x73e22d93, 0xe6ce, 0x47f3, {0xb5, 0xbf, 0xf0, 0x66, 0x4f, 0x39, 0xc1, 0xb0}};
static const GUID COMPILER_3 = {0x228b4687, 0x5a6a, 0x4730, {0x90, 0x0c, 0x97, 0x02, 0xb2, 0x20, 0x3f, 0x54}};
static const GUID RESULT = {0x58346cda, 0xdde7, 0x4497, {0x94, 0x61, 0x6f, 0x87, 0xaf, 0x5e, 0x06, 0x59}};

typedef struct {
    const void *data;
    SIZE_T size;
    UINT codepage;
} Input;

typedef struct {
    ID3DBlob *output, *errors;
} Answer;

static HRESULT fxc(Input in, char **words, Answer *out) {
    HMODULE dll = LoadLibraryA("d3dcompiler_47.dll");
    if (!strcmp(words[0], "fxdis"))
        return ((pD3DDisassemble)GetProcAddress(dll, "D3DDisassemble"))(in.data, in.size, 0, NULL, &out->output);
    if (!strcmp(words[0], "fxstrip")) {
        HRESULT(WINAPI * strip)(const void *, SIZE_T, UINT, ID3DBlob **) = (void *)GetProcAddress(dll, "D3DStripShader");
        return strip(in.data, in.size, D3DCOMPILER_STRIP_REFLECTION_DATA, &out->output);
    }
    return ((pD3DCompile)GetProcAddress(dll, "D3DCompile"))(in.data, in.size, "source", NULL, NULL, words[4], words[3],
                                                            strtoul(words[5], NULL, 16), 0, &out->output, &out->errors);
}

static HRESULT dxc(Input in, char **words, int count, Answer *out) {
    HRESULT(WINAPI * create)(const GUID *, const GUID *, void **) =
        (void *)GetProcAddress(LoadLibraryA("dxcompiler.dll"), "DxcCreateInstance");
    static WCHAR wide[MOST_WORDS][256];
    WCHAR *arguments[MOST_WORDS];
    for (int index = 3; index < count; index++)
        MultiByteToWideChar(CP_UTF8, 0, words[index], -1, arguments[index - 3] = wide[index], 256);
    void *compiler, *result;
    HRESULT status = create(&COMPILER, &COMPILER_3, &compiler);
    if (SUCCEEDED(status) && !strcmp(words[0], "dxdis")) {
        status = METHOD(compiler, DISASSEMBLE, Input *, const GUID *, void **)(compiler, &in, &RESULT, &result);
    } else if (SUCCEEDED(status)) {
        in.codepage = CP_UTF8;
        status = METHOD(compiler, COMPILE, Input *, WCHAR **, UINT, void *, const GUID *,
                        void **)(compiler, &in, arguments, count - 3, NULL, &RESULT, &result);
    }
    if (SUCCEEDED(status)) {
        METHOD(result, GET_STATUS, HRESULT *)(result, &status);
        METHOD(result, GET_RESULT, ID3DBlob **)(result, &out->output);
        METHOD(result, GET_ERRORS, ID3DBlob **)(result, &out->errors);
    }
    return status;
}

static int serve(char **words, int count) {
    static char bytes[16 << 20];
    FILE *file = count >= 3 ? fopen(words[1], "rb") : NULL;
    if (!file)
        return 1;
    Input in = {bytes, fread(bytes, 1, sizeof bytes, file), 0};
    fclose(file);
    Answer out = {0};
    HRESULT status = words[0][0] == 'f' ? fxc(in, words, &out) : dxc(in, words, count, &out);
    if (out.errors)
        printf("%.*s", (int)ID3D10Blob_GetBufferSize(out.errors), (char *)ID3D10Blob_GetBufferPointer(out.errors));
    if (FAILED(status) || !out.output || !(file = fopen(words[2], "wb")))
        return 1;
    fwrite(ID3D10Blob_GetBufferPointer(out.output), 1, ID3D10Blob_GetBufferSize(out.output), file);
    return fclose(file);
}

/* Wine would otherwise start a debugger that waits. */
static LONG WINAPI end_at_crash(EXCEPTION_POINTERS *exception) {
    return TerminateProcess(GetCurrentProcess(), exception->ExceptionRecord->ExceptionCode);
}

int main(void) {
    static char line[8192];
    SetUnhandledExceptionFilter(end_at_crash);
    while (fgets(line, sizeof line, stdin)) {
        char *words[MOST_WORDS] = {0};
        int count = 0;
        for (char *word = strtok(line, "\t\r\n"); word && count < MOST_WORDS; word = strtok(NULL, "\t\r\n"))
            words[count++] = word;
        int status = serve(words, count);
        printf("\n@@%d\n", status);
        fflush(stdout);
    }
}
