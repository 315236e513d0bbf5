## A test event

test-title = Enviar um teste
test-lead-pull = Um evento de exemplo. Ele espera até o seu programa buscá-lo, e volta se não for confirmado.
test-lead = Um evento de exemplo. Não tem novas tentativas, e sai mesmo com o destino pausado.
send-test = Enviar teste
test-waiting = O teste está na fila. Aguardando o resultado…
test-canceled = O teste foi cancelado e não tem resultado.
test-passed = Funcionou.
test-failed = O teste falhou.
test-no-types = Seu plano não inclui nenhum tipo de evento, então não há o que testar.
