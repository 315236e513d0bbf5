## Getting in

opening = Abrindo o portal…
continue = Continuar
link-refused = Este link não funciona mais
link-refused-help = Cada link abre o portal uma única vez, em até uma hora. Abra o portal de novo a partir de { $brand }.
continue-session = Continuar na sessão aberta
sign-in = Entrar
sign-in-lead = Operadores entram com uma chave de API. Clientes abrem este portal a partir de { $brand }.
api-key = Chave de API
key-refused = Esta chave está errada, foi revogada ou não tem permissão de leitura.
operator-sign-in = Entrar como operador

## Problems

go-home = Ir para o início
problem-401 = Sua sessão terminou
problem-401-help = Abra o portal de novo a partir de { $brand }.
problem-403 = Você não tem permissão para isso
problem-403-help = Seu papel não permite essa ação, ou a página é de outra sessão. Nada foi alterado.
problem-404 = Nada por aqui
problem-404-help = Talvez tenha sido excluído, ou seja mais antigo que o histórico guardado.
problem-429 = Muitas requisições
problem-429-help = Aguarde um instante e tente de novo.
problem-500 = Algo deu errado do nosso lado
problem-500-help = Tente de novo em instantes.
problem-refused = Não foi possível fazer isso
problem-refused-help = Volte, recarregue a página e tente de novo.
